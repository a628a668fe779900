"
Literals, operators, shifts and casts, with C's conversions and Smalltalk's grouping.
"
Class { #name : 'Case', #superclass : 'Checks' }

Case >> literals [
	| n |
	n := self hide: 5.
	self see: 16r1f + 2r101 + 8r17 + 15r05 + 1e3 is: 1056.
	self see: n-1 is: 4.
	self see: n - -1 is: 6.
	self see: n negated negated is: 5.
	self see: n - n negated is: 10.
	self see: -16r8000 is: -32768.
	self see: 16r7FFFFFFF + 1 is: 2147483648.
	self see: 65536 * 65536 is: 4294967296.
	self see: 16rFFFFFFFF + 1 is: 4294967296.
	self see: 0 - 16r80000000 is: -2147483648.
	self see: 16r80000000 negated < 0 is: 1.
	self see: -2147483648 - 1 is: -2147483649.
	self see: -9223372036854775808 < 0 is: 1.
	self see: 16rFFFFFFFFFFFFFFFF > 0 is: 1.
	self see: (1 << 64) - 1 is: -1.
	self see: (self sizeof: 16rFFFFFFFF) * 10 + (self sizeof: 16r100000000) is: 48.
	self see: $a + $  + $' + $\ + $" + $] is: 387.
	self see: true + true + false + nil is: 2.
	self see: (self strlen: 'it''s\n"??/') is: 8 + 1.
	self see: ('a
b' at: 1) is: 10
]

Case >> grouping: a with: b [
	self see: a + b * 2 is: 18.
	self see: a - (b - 1) is: 6.
	self see: 100 // (a * b) is: 7.
	self see: (a + b) negated is: -9.
	self see: (a bitAnd: b + 1) = 3 is: 1.
	self see: ((a bitOr: 8) bitAnd: 12) is: 12.
	self see: a << 1 + 1 is: 15.
	self see: a << (1 + 1) is: 28.
	self see: a < b = (b < a) is: 0.
	self see: (a = b) not + 1 is: 2.
	self see: (a > b ifTrue: [ 1 ] ifFalse: [ 2 ]) * 10 is: 10.
	self see: (a < b ifTrue: [ 1 ]) + 3 is: 3.
	self see: ((a > b or: [ b > a ]) and: [ a = b ]) is: 0.
	self see: (self cCoerce: a * 100 to: #'unsigned char') is: 188.
	self see: a negated // b is: -3.
	self see: a negated \\ b is: -1.
	self see: a / b is: 3.
	self see: -7 // 2 * 10 + (-7 \\ 2) is: -31.
	self see: (a anyMask: 6) is: 6.
	self see: (a anyMask: 6) not is: 0.
	self see: ((a anyMask: 4) and: [ a anyMask: 2 ]) is: 1.
	self see: (a allMask: 6) + (a allMask: 9) + (a noMask: 8) is: 2.
	self see: (a between: 7 and: 7) is: 1.
	self see: (a negated truncateTo: 4) is: -8.
	self see: b ** 10 is: 1024.
	self seeReal: (b raisedTo: -1) is: 0.5.
	self seeReal: a asFloat / b is: 3.5.
	self seeReal: (a / 2.0) rounded is: 4.
	self seeReal: (0.25 - b) abs is: 1.75.
	self seeReal: (a + 2) sqrt / b is: 1.5.
	self seeReal: (a min: 6.5) is: 6.5.
	self see: (a / -2.0) asInteger is: -3
]

Case >> shifts: word int: int unsigned: unsigned byte: byte long: long [
	<var: #int type: #int>
	<var: #unsigned type: #'unsigned int'>
	<var: #byte type: #'unsigned char'>
	<var: #long type: #sqLong>
	self see: word >> 60 is: 15.
	self see: word >>> 2 is: -4.
	self see: -16 >> 60 is: 15.
	self see: -16 >>> 2 is: -4.
	self see: int >> 32 is: 16rFFFFFFFF.
	self see: int >>> 1 is: -8.
	self see: unsigned >>> 4 is: 16rF000000.
	self see: long >> 63 is: 1.
	self see: long >>> 63 is: -1.
	self see: word << 2 < 0 is: 1.
	self see: -1 << 4 is: -16.
	self see: int << 32 is: -68719476736.
	self see: unsigned << 4 is: 16rF00000000.
	self see: byte << 32 is: 16rC800000000.
	self see: byte << 56 > 0 is: 1.
	self see: ([ :wide | wide ] value: byte << 24) is: 16rC8000000.
	self see: 0 - (1 << 3) is: -8.
	self see: 1 << 31 is: 2147483648.
	self see: 1 << 40 is: 16r10000000000.
	self see: 3 << 31 is: 16r180000000.
	self see: 1 << (byte - 160) is: 16r10000000000.
	self see: (1 << (byte - 160)) - 1 is: 16rFFFFFFFFFF.
	self see: (word bitShift: -60) is: 15.
	self see: (word bitShift: word - 44) is: 15.
	self see: (byte bitShift: 0 - word) is: 16rC80000.
	self see: (1 bitShift: 40) is: 16r10000000000.
	self see: (word signedBitShift: -2) is: -4.
	self see: (unsigned signedBitShift: word) is: -4096.
	self see: (long signedBitShift: 32) is: -68719476736.
	self see: (word bitClear: unsigned) is: -4026531856.
	self see: (word bitAnd: 15 bitInvert32) is: 16rFFFFFFF0.
	self see: word bitInvert32 + 0 bitInvert64 is: 14.
	self see: unsigned byteSwap32 is: 16rF0.
	self see: byte byteSwap64 >> 56 is: 200.
	self see: (self byteSwapped32IfBigEndian: byte) is: 200.
	self see: unsigned + unsigned is: 16rE0000000.
	self see: byte + byte is: 400.
	self see: int < unsigned is: 0.
	self see: word < unsigned is: 1.
	self see: word asUnsignedInteger > 0 is: 1.
	self see: word asUnsignedInteger // 16r1000000000000000 is: 15.
	self see: int abs + (word << 32) abs is: 16r1000000010
]

Case >> casts: n [
	self see: n signedIntFromShort is: -32767.
	self see: n signedIntFromLong is: -2147450879.
	self see: n signedIntFromLong64 is: n.
	self see: n signedIntToShort is: -32767.
	self see: n signedIntToShort > 0 is: 1.
	self see: n signedIntToLong >> 32 is: 16rFFFFFFFF.
	self see: n negated signedIntToLong64 > 0 is: 1.
	self see: n negated asUnsignedLongLong >> 63 is: 1.
	self see: n asVoidPointer asIntegerPtr is: n.
	self see: (self cCoerceSimple: (self cCoerce: n + 254 to: #'signed char') to: #'unsigned short') is: 65535.
	self see: (self cCoerce: 300 to: 'unsigned char') is: 44.
	self seeReal: (self cCoerce: 16777217 to: #float) is: 16777216.
	self see: (self integerValueOf: (self integerObjectOf: n negated)) is: n negated.
	self see: (self isIntegerObject: n) * 10 + (self isIntegerObject: n + 2) is: 10.
	self see: self wordSize + self bytesPerOop + self baseHeaderSize is: 24.
	self see: self maxSmallInteger is: 16rFFFFFFFFFFFFFFF.
	self see: self minSmallInteger is: -16r1000000000000000
]

Case >> widen: byte [
	<inline: #never>
	<var: #byte type: #'signed char'>
	self see: (self cCoerceSimple: byte to: #'unsigned short') asLong is: 65535
]

Case >> run [
	self literals.
	self grouping: 7 with: 2.
	self shifts: -16 int: -16 unsigned: 16rF0000000 byte: 200 long: -16.
	self casts: 16r180008001.
	self widen: (self hide: -1)
]
