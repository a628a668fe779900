"
Names that C, its library, or another method, variable or constant has taken, and variables whose names are not C's.
"
Class {
	#name : 'Case',
	#superclass : 'Checks',
	#instVars : [ 'default', 'restrict', 'size', 'errno', 'index', 'default_1', 'signed', 'no */ name', '9', '' ],
	#classVars : [ 'EOF', 'NULL_1' ]
}

Case class >> initialize [
	EOF := 26
]

Case class >> declareCVarsIn: generator [
	generator var: #signed declareC: 'signed char signed[2] = {10, 20}'
]

Case >> size [
	^ size
]

Case >> size: n [
	size := n
]

Case >> size1 [
	^ 1000
]

Case >> at: a put: b [
	^ a - b
]

Case >> atput: a [
	^ a negated
]

Case >> a: x bc: y [
	^ 1
]

Case >> ab: x c: y [
	^ 2
]

Case >> switch [
	^ 3
]

Case >> switch: case [
	^ case + self switch
]

Case >> inline: bool [
	| inline l_inline inline_1 asm typeof |
	inline := 1. l_inline := 2. inline_1 := 3. asm := 4. typeof := 5.
	^ bool + inline + l_inline + inline_1 + asm + typeof
]

Case >> address [
	^ 7
]

Case >> fetch: address [
	| l_address |
	l_address := 100.
	^ address + self address + l_address
]

Case >> remove: n [
	^ n - 1
]

Case >> exit [
	^ 8
]

Case >> unix [
	<api>
]

Case >> y1 [
	^ 9
]

Case >> shadow: strlen [
	| sqInt usqInt printf abs longAt NULL BytesPerWord linux |
	sqInt := 1. usqInt := -2. printf := 3. abs := -4. longAt := 5. NULL := 6. linux := 7. BytesPerWord := 1.
	^ strlen + (self strlen: 'ab') + sqInt + (usqInt >> 63) + printf + abs abs + (self longAt: (self addressOf: longAt))
		+ NULL + linux + BytesPerWord + self wordSize
]

Case >> declarations [
	| long unsigned |
	<var: #long declareC: 'short long[2]'>
	<var: #unsigned declareC: 'static unsigned unsigned = 3'>
	^ (self sizeof: long) + unsigned + (signed at: 1)
]

Case >> withIndex: aBlock [
	| i size1 |
	i := 5.
	size1 := self size1.
	^ (aBlock value: i) + size1
]

Case >> run [
	| i limit step |
	default := 1. restrict := 2. errno := 3. index := 4. default_1 := 5.
	self size: 6.
	self see: default + restrict + errno + index + default_1 + self size + self size1 is: 1021.
	self see: (self at: 5 put: 2) * 10 + (self atput: 1) is: 29.
	self see: (self a: 0 bc: 0) * 10 + (self ab: 0 c: 0) is: 12.
	self see: (self switch: 4) is: 7.
	self see: (self inline: 10) is: 25.
	self see: (self fetch: 20) is: 127.
	self see: (self remove: EOF) + self exit + self y1 is: 42.
	self see: (self shadow: 100) is: 138.
	self see: self declarations is: 27.
	i := self hide: 20.
	self see: (self withIndex: [ :n | n + i + self size1 ]) is: 2025.
	limit := step := self hide: 2.
	1 to: limit + 1 by: step - 1 do: [ :for | self mark: for + limit + step ].
	self see: 0 is: 0 after: 567
]
