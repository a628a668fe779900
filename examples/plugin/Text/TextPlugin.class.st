"
Primitives on bytes: a checksum with a table that the class side computes, a search, and a copy in reverse.
"
Class {
	#name : 'TextPlugin',
	#superclass : 'SmartSyntaxInterpreterPlugin',
	#instVars : [
		'crcTable'
	],
	#classVars : [
		'CRCMask'
	],
	#package : 'Text'
}

{ #category : 'translation' }
TextPlugin class >> initialize [
	CRCMask := (1 << 16) - 1
]

{ #category : 'translation' }
TextPlugin class >> crcTable [
	"What each four bits do to a CRC-16/ARC."
	^ (0 to: 15) collect: [ :nibble |
		(1 to: 4) inject: nibble into: [ :crc :bit | crc odd ifTrue: [ crc // 2 bitXor: 16rA001 ] ifFalse: [ crc // 2 ] ] ]
]

{ #category : 'translation' }
TextPlugin class >> declareCVarsIn: generator [
	generator var: #crcTable type: #'const unsigned short' array: self crcTable
]

{ #category : 'private' }
TextPlugin >> crc: crc with: nibble [
	^ crc >> 4 bitXor: (crcTable at: ((crc bitXor: nibble) bitAnd: 15))
]

{ #category : 'primitives' }
TextPlugin >> checksumOf: bytes from: start [
	"SmartSyntax tests and loads the arguments, and pushes the answer."
	| crc |
	self primitive: 'primitiveChecksum' parameters: #( ByteArray SmallInteger ).
	crc := start bitAnd: CRCMask.
	0 to: bytes size - 1 do: [ :index |
		crc := self crc: crc with: (bytes at: index).
		crc := self crc: crc with: (bytes at: index) >> 4 ].
	^ crc asSmallIntegerObj
]

{ #category : 'primitives' }
TextPlugin >> includes: byte [
	| text |
	text := self primitive: 'primitiveIncludes' parameters: #( SmallInteger ) receiver: #String.
	(byte between: 0 and: 255) ifFalse: [ ^ interpreterProxy primitiveFailFor: PrimErrBadIndex ].
	0 to: text size - 1 do: [ :index | ((text at: index) bitAnd: 255) = byte ifTrue: [ ^ true asOop: Boolean ] ].
	^ false asOop: Boolean
]

{ #category : 'primitives' }
TextPlugin >> primitiveReversedField [
	"The same without SmartSyntax: answers a copy, back to front, of the bytes in the receiver's first field."
	<export: true>
	<var: #from type: #'char *'>
	<var: #to type: #'char *'>
	| bytes size copy from to |
	bytes := interpreterProxy fetchPointer: 0 ofObject: (interpreterProxy stackValue: 0).
	(interpreterProxy isBytes: bytes) ifFalse: [ ^ interpreterProxy primitiveFailFor: PrimErrBadReceiver ].
	size := interpreterProxy byteSizeOf: bytes.
	self remapOop: bytes in: [
		copy := interpreterProxy instantiateClass: interpreterProxy classByteArray indexableSize: size ].
	from := interpreterProxy firstIndexableField: bytes.
	to := interpreterProxy firstIndexableField: copy.
	1 to: size do: [ :index | to at: size - index put: (from at: index - 1) ].
	interpreterProxy pop: 1 thenPush: copy
]
