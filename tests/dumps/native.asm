sumAbove:
	pushq %r12
	movq %rdi, %rax
	movq %rsi, %r8
	movq %rdx, %rcx
	.p2align 5,,5
	testq %r8, %r8
	jle .L0_8
	xorl %edx, %edx
	xorl %r12d, %r12d
	.p2align 5,,12
.L0_2:
	movl (%rax,%rdx,4), %edi
	.p2align 5,,4
	cmpl %edi, %ecx
	jge .L0_5
	movq %rdi, %rsi
	sarl $31, %esi
	movslq %edi, %rdi
	imulq $1431655766, %rdi, %rdi
	sarq $32, %rdi
	subl %esi, %edi
	movslq %edi, %rsi
	addq %rsi, %r12
.L0_5:
	addq $1, %rdx
	.p2align 5,,5
	cmpq %r8, %rdx
	jl .L0_2
	.p2align 5,,5
	testq %r12, %r12
	je .L0_10
	.p2align 5,,2
	jmp .L0_12
.L0_8:
	xorl %r12d, %r12d
.L0_10:
	xorl %edi, %edi
	.p2align 5,,5
	call report@PLT
.L0_12:
	movq %r12, %rax
	popq %r12
	ret
