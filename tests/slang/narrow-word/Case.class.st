"
With a word of 32 bits, and the high byte first.
"
Class { #name : 'Case', #superclass : 'Checks' }

Case >> word: word long: long [
	<var: #long type: #sqLong>
	| cell |
	self see: self wordSize * 100 + (self sizeof: #sqLong) + (self sizeof: #'char *') is: 412.
	self wordSize = 8 ifTrue: [ self missing ].
	self see: word >> 28 is: 15.
	self see: long >> 60 is: 15.
	self see: long << 32 >>> 34 is: -4.
	self see: 1 << 40 >> 38 is: 4.
	self see: (self integerObjectOf: word) is: -31.
	self see: self maxSmallInteger is: 16r3FFFFFFF.
	cell := 16r01020304.
	self see: (self byteAt: (self addressOf: cell)) is: 1.
	self see: (self byteSwapped32IfBigEndian: cell) is: 16r04030201
]

Case >> run [
	self word: -16 long: -16
]
