"
A simulation reads initialisers and `#if`s in C's own types.
"
Class { #name : 'Case', #superclass : 'Checks', #instVars : [ 'whole', 'real', 'joined', 'sparse', 'blank', 'fixed' ], #classVars : [ 'High', 'Open' ] }

Case class >> initialize [
	High := 16r80000000.
	Open := 16r80000000
]

Case class >> namesDefinedAtCompileTime [
	^ #( Open )
]

Case class >> declareCVarsIn: generator [
	generator
		var: #whole declareC: 'sqLong whole[] = {~0U, 0xFFFFFFFF + 1, ~0u >> 1, 1U - 2, -0x80000000, -2147483648, (unsigned char)1 - 2, -7 / 2U,
			~0ULL >> 60, High + High, 0 ? 2 : 1 ? 3 : 4, 1 < 2, !1, 010, ''\n'', (int)2.9, 1 ? -1 : 0LL}';
		var: #real declareC: 'double real[] = {0.1f, (float)0.1, 1.0f / 3, 1 / 2, 16777216 + 1.0f, 1e1}';
		var: #joined declareC: 'char joined[] = "ab" "c"';
		var: #sparse declareC: 'short sparse[3][2] = {{0}, {1, 2},}';
		var: #blank declareC: 'char blank[20000000] = {0}';
		var: #fixed declareC: 'char *fixed = (char *)(8 + 1)'
]

Case >> double: n [
	^ n * 2
]

Case >> integers [
	self
		see: (whole at: 0) is: 4294967295;
		see: (whole at: 1) is: 0;
		see: (whole at: 2) is: 2147483647;
		see: (whole at: 3) is: 4294967295;
		see: (whole at: 4) is: 2147483648;
		see: (whole at: 5) is: -2147483648;
		see: (whole at: 6) is: -1;
		see: (whole at: 7) is: 2147483644;
		see: (whole at: 8) is: 15;
		see: (whole at: 9) is: 0;
		see: (whole at: 10) is: 3;
		see: (whole at: 11) is: 1;
		see: (whole at: 12) is: 0;
		see: (whole at: 13) is: 8;
		see: (whole at: 14) is: 10;
		see: (whole at: 15) is: 2;
		see: (whole at: 16) is: -1
]

Case >> floats [
	self
		see: (real at: 0) * 1.0e10 is: 1000000014;
		see: (real at: 1) * 1.0e10 is: 1000000014;
		see: (real at: 2) * 1.0e10 is: 3333333432;
		see: (real at: 3) is: 0;
		see: (real at: 4) is: 16777216;
		see: (real at: 5) is: 10
]

Case >> data [
	<var: #function declareC: 'sqInt (*function)(sqInt) = double_1'>
	| function |
	self
		see: (self sizeof: joined) is: 4;
		see: (joined at: 2) is: $c;
		see: ((sparse at: 1) at: 1) is: 2;
		see: ((sparse at: 2) at: 0) is: 0;
		see: (blank at: 19999999) is: 0;
		see: fixed is: 9;
		see: (self perform: function with: 4) is: 8
]

Case >> conditions [
	self
		see: (self cppIf: '0U - 1 > 0' ifTrue: [ 1 ] ifFalse: [ 2 ]) is: 1;
		see: (self cppIf: '1 << 40' ifTrue: [ 1 ] ifFalse: [ 2 ]) is: 1;
		see: (self cppIf: 'defined(Absent) && 4 / Absent' ifTrue: [ 1 ] ifFalse: [ 2 ]) is: 2;
		see: (self cppIf: (1 << 63) > 0 ifTrue: [ 1 ] ifFalse: [ 2 ]) is: 1;
		see: Open + Open is: 0
]

Case >> run [
	self integers; floats; data; conditions
]
