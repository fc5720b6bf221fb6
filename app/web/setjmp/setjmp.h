// Lua raises errors with setjmp and longjmp, which Debian's wasi-libc lacks. Clang turns each call of these into
// WebAssembly exception handling, and into calls of the functions in runtime.c.

typedef unsigned long jmp_buf[4];

int setjmp(jmp_buf buffer) __attribute__((returns_twice));
_Noreturn void longjmp(jmp_buf buffer, int value);

#define _setjmp setjmp
#define _longjmp longjmp
