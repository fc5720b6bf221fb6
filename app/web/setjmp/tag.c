// Defines the exception tag that longjmp throws. A file that uses the tag cannot also define it.
__asm__(".globl __c_longjmp\n"
        ".tagtype __c_longjmp i32\n"
        "__c_longjmp:\n");
