enum { Push, Load, Store, Add, Subtract, Multiply, Mask, JumpIfNotZero, Halt };

typedef struct {
    uint8_t op;
    int32_t operand;
} Instruction;

static Instruction code[16];
static size_t length;

static void emit(uint8_t op, int32_t operand) {
    code[length].op = op;
    code[length].operand = operand;
    length++;
}

static int64_t interpret(int64_t argument) {
    int64_t stack[16] = {0};
    int64_t variables[4] = {0};
    size_t pc = 0;
    size_t top = 0;
    variables[0] = argument;
    for (;;) {
        Instruction instruction = code[pc];
        pc++;
        switch (instruction.op) {
        case Push:
            stack[top] = instruction.operand;
            top++;
            break;
        case Load:
            stack[top] = variables[instruction.operand];
            top++;
            break;
        case Store:
            top--;
            variables[instruction.operand] = stack[top];
            break;
        case Add:
            top--;
            stack[top - 1] += stack[top];
            break;
        case Subtract:
            top--;
            stack[top - 1] -= stack[top];
            break;
        case Multiply:
            top--;
            stack[top - 1] *= stack[top];
            break;
        case Mask:
            stack[top - 1] &= instruction.operand;
            break;
        case JumpIfNotZero:
            top--;
            if (stack[top] != 0) pc = instruction.operand;
            break;
        default:
            return variables[1];
        }
    }
}

static int64_t run(int32_t size) {
    emit(Load, 0);
    emit(Load, 0);
    emit(Multiply, 0);
    emit(Load, 1);
    emit(Add, 0);
    emit(Mask, 0xffffff);
    emit(Store, 1);
    emit(Load, 0);
    emit(Push, 1);
    emit(Subtract, 0);
    emit(Store, 0);
    emit(Load, 0);
    emit(JumpIfNotZero, 0);
    emit(Halt, 0);
    return interpret(size);
}
