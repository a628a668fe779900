"Its elements are the bytes of its UTF-8."
Class { #name : 'String', #superclass : 'ArrayedCollection' }

String class >> new: size [ ^ size _newString ]
String class >> withAll: characters [ ^ super withAll: characters asArray ]
String class >> empty [ ^ '' ]
String class >> cr [ ^ Character cr asString ]
String class >> lf [ ^ Character lf asString ]
String class >> tab [ ^ Character tab asString ]
String class >> space [ ^ ' ' ]

String >> isString [ ^ true ]
String >> species [ ^ String ]
String >> elementAt: offset [ ^ (self _at: offset) _asChar32 ]
String >> elementAt: offset put: aCharacter [ self _at: offset put: aCharacter _asChar8 ]
String >> asString [ ]
String >> asSymbol [ ^ self _asSymbol ]
String >> asSlangValue [ ]
String >> asByteArray [ ^ self collect: #asInteger as: ByteArray ]
String >> asInteger [ ^ self trimmed _asInteger ]
String >> asNumber [ ^ self asInteger ifNil: [ self error: self printString , ' is not an integer' ] ]
String >> = other [ ^ other isString and: [ self asString _: #= with: other ] ]
String >> hash [ ^ self asString _hash _asInteger ]
String >> tableKey [ ^ self asString ]
String >> < other [ ^ self asString _: #< with: other asString ]
String >> <= other [ ^ (other < self) not ]
String >> > other [ ^ other < self ]
String >> >= other [ ^ (self < other) not ]
String >> , other [
	other isCollection ifFalse: [ self error: 'only a string can be joined to a string, and this is ' , other printString ].
	^ self asString _: #-- with: (other isString ifTrue: [ other asString ] ifFalse: [ String withAll: other ])
]
String >> collect: aBlock [
	| all |
	all := self collect: aBlock as: Array.
	^ (all allSatisfy: #isCharacter) ifTrue: [ String withAll: all ] ifFalse: [ all ]
]
String >> beginsWith: prefix [ ^ self _beginsWith: prefix asString ]
String >> endsWith: suffix [ ^ self _endsWith: suffix asString ]
String >> includesSubstring: part [ ^ self asString _includesSubstring: part asString ]
String >> findString: part [ ^ (self asString _indexOfSubstring: part asString) _asInteger + 1 ]
String >> indexOfSubCollection: part [ ^ self findString: part ]
String >> copyReplaceAll: old with: new [ ^ self asString _copyReplaceAll: old asString with: new asString ]
String >> withoutPrefix: prefix [ ^ self asString _withoutPrefix: prefix asString ]
String >> withoutSuffix: suffix [ ^ self asString _withoutSuffix: suffix asString ]
String >> asUppercase [ ^ self asString _asUppercase ]
String >> asLowercase [ ^ self asString _asLowercase ]
String >> capitalized [ ^ self ifNotEmpty: [ (self first: 1) asUppercase , self allButFirst ] ]
String >> uncapitalized [ ^ self ifNotEmpty: [ (self first: 1) asLowercase , self allButFirst ] ]
String >> trimmed [ ^ self asString _trimmed ]
String >> trimBoth [ ^ self trimmed ]
String >> withBlanksTrimmed [ ^ self trimmed ]
String >> withCRs [ ^ self copyReplaceAll: '\' with: String lf ]
String >> padLeftTo: width with: aCharacter [ ^ (String new: (width - self size max: 0) withAll: aCharacter) , self ]
String >> lines [ ^ self asString _lines _asArray ]
String >> substrings [ ^ self asString _substrings _asArray ]
String >> substrings: separators [ ^ (self asString _substrings: '' , separators) _asArray ]
String >> findTokens: separators [ ^ (self substrings: separators asString) asOrderedCollection ]
String >> splitOn: separator [ ^ (self asString _splitOn: separator asString) _asArray asOrderedCollection ]
String >> join: parts [ ^ self asString _join: (parts collect: #asString as: Array) ]
String >> format: values [
	| parts |
	parts := self splitOn: '{'.
	^ parts allButFirst inject: parts first into: [ :text :part |
		| key |
		key := part copyUpTo: $}.
		text , (values at: (key asInteger ifNil: [ key ])) asString , (part copyAfter: $}) ]
]
String >> numArgs [ ^ self asSymbol _numSelectorArgs _asInteger ]
String >> printOn: aStream [ aStream nextPut: $'; nextPutAll: (self copyReplaceAll: '''' with: ''''''); nextPut: $' ]

Class { #name : 'ByteString', #superclass : 'String' }

Class { #name : 'Symbol', #superclass : 'String' }

Symbol >> isSymbol [ ^ true ]
Symbol >> asString [ ^ self _asString ]
Symbol >> shallowCopy [ ]
Symbol >> elementAt: offset put: aCharacter [ self error: 'a symbol cannot change' ]
Symbol >> value: receiver [ ^ receiver perform: self ]
Symbol >> cull: receiver [ ^ receiver perform: self ]
Symbol >> value: receiver value: argument [ ^ receiver perform: self with: argument ]
Symbol >> isKeyword [ ^ self endsWith: ':' ]
Symbol >> isUnary [ ^ self numArgs = 0 ]
Symbol >> printOn: aStream [
	aStream nextPut: $#.
	(self notEmpty and: [ self allSatisfy: [ :each | each isAlphaNumeric or: [ ':_' includes: each ] ] ])
		ifTrue: [ aStream nextPutAll: self ]
		ifFalse: [ super printOn: aStream ]
]

"Every way to end a line writes LF."
Class { #name : 'WriteStream', #superclass : 'Object', #instVars : [ 'species', 'written' ] }

WriteStream class >> on: aCollection [ ^ self new on: aCollection ]
WriteStream class >> with: aCollection [ ^ (self on: aCollection) nextPutAll: aCollection; yourself ]
WriteStream >> on: aCollection [ species := aCollection species. self reset ]
WriteStream >> reset [ written := OrderedCollection new ]
WriteStream >> contents [ ^ species withAll: written ]
WriteStream >> position [ ^ written size ]
WriteStream >> size [ ^ written size ]
WriteStream >> isEmpty [ ^ written isEmpty ]
WriteStream >> peekLast [ ^ written at: written size ifAbsent: nil ]
WriteStream >> skip: count [ count negated timesRepeat: [ written removeLast ] ]
WriteStream >> nextPut: element [ ^ written add: element ]
WriteStream >> nextPutAll: elements [ elements do: [ :each | written add: each ]. ^ elements ]
WriteStream >> next: count put: element [ count timesRepeat: [ self nextPut: element ] ]
WriteStream >> print: anObject [ anObject printOn: self ]
WriteStream >> store: anObject [ self print: anObject ]
WriteStream >> << anObject [ anObject putOn: self ]
WriteStream >> space [ self nextPut: Character space ]
WriteStream >> space: count [ self next: count put: Character space ]
WriteStream >> tab [ self tab: 1 ]
WriteStream >> tab: count [ self next: count put: Character tab ]
WriteStream >> lf [ self nextPut: Character lf ]
WriteStream >> cr [ self lf ]
WriteStream >> newLine [ self lf ]
WriteStream >> crtab [ self crtab: 1 ]
WriteStream >> crtab: count [ self lf; tab: count ]
WriteStream >> flush [ ]

Class { #name : 'ReadStream', #superclass : 'Object', #instVars : [ 'source', 'position' ] }

ReadStream class >> on: aCollection [ ^ self new on: aCollection ]
ReadStream >> on: aCollection [ source := aCollection. position := 0 ]
ReadStream >> atEnd [ ^ position >= source size ]
ReadStream >> peek [ ^ source at: position + 1 ifAbsent: nil ]
ReadStream >> next [ ^ self atEnd ifFalse: [ source at: (position := position + 1) ] ]
ReadStream >> upToEnd [ | rest | rest := source allButFirst: position. position := source size. ^ rest ]
