"
What only a C compiler can make sense of is refused by the evaluator and the native back end.
"
Class { #name : 'Case', #superclass : 'SlangClass' }

Case >> pasted [ ^ self cCode: 'rand()' ]
Case >> twice: n [ <cmacro: '(n) (2 * (n))'> ]
Case >> opaque: time [ <var: #time type: #time_t> ^ time + 1 ]
Case >> pointedAt: file [ <var: #file type: #'FILE *'> ^ file isNil ]

Case >> main [
	^ self pasted + (self twice: 1) + self getpid + (self opaque: 1) + (self pointedAt: nil)
]
