// The functions that LLVM's WebAssemblyLowerEmscriptenEHSjLj pass calls in place of setjmp and longjmp.

// The generated handler reads these two fields, in this order, from the address that is thrown.
struct jump {
    void *buffer;
    int value;
};

// This must fit in a jmp_buf.
struct target {
    // The call of the function that called setjmp.
    void *invocation;
    // Which of that function's calls of setjmp it was, counted from 1.
    unsigned label;
    struct jump jump;
};

enum { LONGJMP_TAG = 1 };

void __wasm_setjmp(struct target *target, unsigned label, void *invocation) {
    target->invocation = invocation;
    target->label = label;
}

// Returns 0 if the jump is to another invocation, and the handler then throws it on.
unsigned __wasm_setjmp_test(const struct target *target, void *invocation) {
    return target->invocation == invocation ? target->label : 0;
}

void __wasm_longjmp(struct target *target, int value) {
    target->jump = (struct jump){target, value == 0 ? 1 : value};
    __builtin_wasm_throw(LONGJMP_TAG, &target->jump);
}
