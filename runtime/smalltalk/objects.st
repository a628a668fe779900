"The library that class-side code runs on. Its files are Tonel with several classes each, and with two more forms:
- A selector that starts with an underscore is sent to the object as Sysmel sees it. `a _: #+ with: b` spells any other.
- A method with `<service: #name>` is answered by the translator."
Class { #name : 'Object' }

Object >> initialize [ ]
Object >> yourself [ ]
Object >> class [ <service: #class> ]
Object >> species [ ^ self class ]
Object >> value [ ^ self ]
Object >> in: aBlock [ ^ aBlock value: self ]
Object >> -> value [ ^ Association key: self value: value ]
Object >> == other [ ^ self _: #== with: other ]
Object >> ~~ other [ ^ (self == other) not ]
Object >> = other [ ^ self == other ]
Object >> ~= other [ ^ (self = other) not ]
Object >> hash [ ^ self identityHash ]
Object >> identityHash [ ^ self _identityHash _asInteger ]
Object >> tableKey [ ^ self _keyWithHash: self hash equals: [ :other | self = other ] ]
Object >> identityTableKey [ ^ self _keyWithHash: self identityHash equals: [ :other | self == other ] ]
Object >> shallowCopy [ ^ self _copy ]
Object >> postCopy [ ]
Object >> copy [ ^ self shallowCopy postCopy; yourself ]

Object >> isNil [ ^ false ]
Object >> notNil [ ^ self isNil not ]
Object >> isNotNil [ ^ self isNil not ]
Object >> isArray [ ^ false ]
Object >> isBehavior [ ^ false ]
Object >> isBlock [ ^ false ]
Object >> isCharacter [ ^ false ]
Object >> isClass [ ^ false ]
Object >> isCollection [ ^ false ]
Object >> isDictionary [ ^ false ]
Object >> isFloat [ ^ false ]
Object >> isFraction [ ^ false ]
Object >> isInteger [ ^ false ]
Object >> isNumber [ ^ false ]
Object >> isString [ ^ false ]
Object >> isSymbol [ ^ false ]
Object >> isKindOf: aClass [ ^ self class includesBehavior: aClass ]
Object >> isMemberOf: aClass [ ^ self class == aClass ]
Object >> respondsTo: selector [ ^ self class canUnderstand: selector ]

Object >> ifNil: nilBlock [ ^ self ]
Object >> ifNotNil: aBlock [ ^ aBlock cull: self ]
Object >> ifNil: nilBlock ifNotNil: aBlock [ ^ aBlock cull: self ]
Object >> ifNotNil: aBlock ifNil: nilBlock [ ^ aBlock cull: self ]
Object >> cull: argument [ ^ self ]
Object >> caseOf: cases [ ^ self caseOf: cases otherwise: [ self error: 'no case matches ' , self printString ] ]
Object >> caseOf: cases otherwise: aBlock [
	cases do: [ :each | each key value = self ifTrue: [ ^ each value value ] ].
	^ aBlock cull: self
]

Object >> perform: selector [ ^ self perform: selector withArguments: {} ]
Object >> perform: selector with: a [ ^ self perform: selector withArguments: { a } ]
Object >> perform: selector with: a with: b [ ^ self perform: selector withArguments: { a. b } ]
Object >> perform: selector with: a with: b with: c [ ^ self perform: selector withArguments: { a. b. c } ]
Object >> perform: selector withArguments: arguments [
	^ (self sender: selector) valueWithArguments: { self } , arguments
]
Object >> sender: selector [ <service: #sender> ]

Object >> printOn: aStream [
	aStream nextPutAll: (self class name first isVowel ifTrue: [ 'an ' ] ifFalse: [ 'a ' ]) , self class name
]
Object >> printString [ ^ String streamContents: [ :stream | self printOn: stream ] ]
Object >> storeString [ ^ self printString ]
Object >> asString [ ^ self printString ]
Object >> displayString [ ^ self asString ]
Object >> putOn: aStream [ aStream nextPutAll: self asString ]
Object >> asSlangValue [ ^ self ]
Object >> coerce: aNumber [ self error: 'expected a number, but this is ' , self printString ]

Object >> error: text [ ^ Error signal: text ]
Object >> assert: condition [ self assert: condition description: 'an assertion failed' ]
Object >> assert: condition description: text [ condition value ifFalse: [ AssertionFailure signal: text value ] ]
Object >> assert: actual equals: expected [
	self assert: actual = expected description: [ actual printString , ' is not ' , expected printString ]
]
Object >> deny: condition [ self assert: condition value not ]
Object >> subclassResponsibility [ self error: '`' , self class name , '` must override this method' ]
Object >> shouldBeImplemented [ self error: 'this method is not implemented' ]
Object >> shouldNotImplement [ self error: 'this method does not suit `' , self class name , '`' ]
Object >> halt [ self error: '`halt` was sent' ]
Object >> flag: aSymbol [ ]
Object >> notUnderstood: selector arguments: arguments [
	^ self doesNotUnderstand: (Message selector: selector arguments: arguments)
]
Object >> doesNotUnderstand: aMessage [
	| subject advice |
	subject := self isNil ifTrue: [ 'nil' ] ifFalse: [ '`' , self class name , '`' ].
	advice := (self class selectorNear: aMessage selector) ifNil: [ '' ] ifNotNil: [ :near | '; did you mean `' , near , '`?' ].
	^ (MessageNotUnderstood new message: aMessage receiver: self)
		signal: subject , ' does not understand `' , aMessage selector , '`' , advice
]

Class { #name : 'UndefinedObject', #superclass : 'Object' }

UndefinedObject >> isNil [ ^ true ]
UndefinedObject >> isEmptyOrNil [ ^ true ]
UndefinedObject >> ifNil: nilBlock [ ^ nilBlock value ]
UndefinedObject >> ifNotNil: aBlock [ ^ nil ]
UndefinedObject >> ifNil: nilBlock ifNotNil: aBlock [ ^ nilBlock value ]
UndefinedObject >> ifNotNil: aBlock ifNil: nilBlock [ ^ nilBlock value ]
UndefinedObject >> identityHash [ ^ 0 ]
UndefinedObject >> shallowCopy [ ]
UndefinedObject >> printOn: aStream [ aStream nextPutAll: 'nil' ]

"With literal blocks these conditionals are compiled in line."
Class { #name : 'Boolean', #superclass : 'Object' }

Boolean >> ifTrue: a ifFalse: b [ ^ self ifTrue: [ a value ] ifFalse: [ b value ] ]
Boolean >> ifFalse: a ifTrue: b [ ^ self ifTrue: b ifFalse: a ]
Boolean >> ifTrue: a [ ^ self ifTrue: a ifFalse: nil ]
Boolean >> ifFalse: a [ ^ self ifTrue: nil ifFalse: a ]
Boolean >> and: aBlock [ ^ self ifTrue: aBlock ifFalse: false ]
Boolean >> or: aBlock [ ^ self ifTrue: true ifFalse: aBlock ]
Boolean >> & other [ ^ self and: other ]
Boolean >> | other [ ^ self or: other ]
Boolean >> xor: other [ ^ self ~~ other value ]
Boolean >> not [ ^ self ifTrue: [ false ] ifFalse: [ true ] ]
Boolean >> asBit [ ^ self ifTrue: [ 1 ] ifFalse: [ 0 ] ]
Boolean >> printOn: aStream [ aStream nextPutAll: self _printString ]

Class { #name : 'True', #superclass : 'Boolean' }
Class { #name : 'False', #superclass : 'Boolean' }

Class { #name : 'BlockClosure', #superclass : 'Object' }

BlockClosure >> isBlock [ ^ true ]
BlockClosure >> numArgs [ <service: #numArgs> ]
BlockClosure >> value [ ^ self _: #'()' ]
BlockClosure >> value: a [ ^ self _: #'()' with: a ]
BlockClosure >> value: a value: b [ ^ self _: #'()' with: a with: b ]
BlockClosure >> value: a value: b value: c [ ^ self _: #'()' with: a with: b with: c ]
BlockClosure >> value: a value: b value: c value: d [ ^ self _: #'()' with: a with: b with: c with: d ]
BlockClosure >> valueWithArguments: arguments [ ^ self _applyWithArguments: arguments asArray ]
BlockClosure >> cull: a [ ^ self numArgs = 0 ifTrue: [ self value ] ifFalse: [ self value: a ] ]
BlockClosure >> cull: a cull: b [ ^ self numArgs < 2 ifTrue: [ self cull: a ] ifFalse: [ self value: a value: b ] ]
BlockClosure >> whileTrue: body [ ^ [ self value ] whileTrue: [ body value ] ]
BlockClosure >> whileFalse: body [ ^ [ self value ] whileFalse: [ body value ] ]
BlockClosure >> whileTrue [ ^ self whileTrue: nil ]
BlockClosure >> whileFalse [ ^ self whileFalse: nil ]
BlockClosure >> repeat [ [ true ] whileTrue: self ]
BlockClosure >> ensure: aBlock [ ^ self _ensure: aBlock ]
BlockClosure >> ifCurtailed: aBlock [ ^ self _ifCurtailed: aBlock ]
BlockClosure >> on: exceptionClass do: handler [
	^ ExceptionHandler run: self catching: exceptionClass with: handler exit: [ :value | ^ value ]
]

Class { #name : 'Association', #superclass : 'Object', #instVars : [ 'key', 'value' ] }

Association class >> key: aKey value: aValue [ ^ self new key: aKey; value: aValue; yourself ]
Association >> key [ ^ key ]
Association >> key: aKey [ key := aKey ]
Association >> name [ ^ key ]
Association >> value [ ^ value ]
Association >> value: aValue [ value := aValue ]
Association >> = other [ ^ self class == other class and: [ key = other key and: [ value = other value ] ] ]
Association >> hash [ ^ key hash ]
Association >> <= other [ ^ key <= other key ]
Association >> printOn: aStream [ aStream print: key; nextPutAll: '->'; print: value ]

Class { #name : 'Message', #superclass : 'Object', #instVars : [ 'selector', 'arguments' ] }

Message class >> selector: aSymbol arguments: anArray [ ^ self new selector: aSymbol arguments: anArray ]
Message >> selector: aSymbol arguments: anArray [ selector := aSymbol. arguments := anArray ]
Message >> selector [ ^ selector ]
Message >> arguments [ ^ arguments ]
Message >> argumentAt: index [ ^ arguments at: index ]
Message >> sendTo: receiver [ ^ receiver perform: selector withArguments: arguments ]

"One running `on:do:`. Each knows the one around it."
Class {
	#name : 'ExceptionHandler',
	#superclass : 'Object',
	#instVars : [ 'filter', 'action', 'exit', 'outer' ],
	#classVars : [ 'Innermost' ]
}

ExceptionHandler class >> run: body catching: filter with: action exit: exit [
	^ self with: (self new filter: filter action: action exit: exit) do: body
]
ExceptionHandler class >> with: handler do: body [
	| before |
	before := Innermost.
	Innermost := handler.
	^ body ensure: [ Innermost := before ]
]
ExceptionHandler class >> deliver: exception [
	^ Innermost ifNil: [ exception defaultAction ] ifNotNil: [ Innermost handle: exception ]
]
ExceptionHandler >> filter: classes action: aBlock exit: anExit [
	filter := classes. action := aBlock. exit := anExit. outer := Innermost
]
ExceptionHandler >> handle: exception [
	^ self class with: outer do: [
		(filter handles: exception)
			ifTrue: [ exception exit: exit. exit value: (action cull: exception) ]
			ifFalse: [ self class deliver: exception ] ]
]

Class { #name : 'ExceptionSet', #superclass : 'Object', #instVars : [ 'first', 'second' ] }

ExceptionSet >> first: a second: b [ first := a. second := b ]
ExceptionSet >> , other [ ^ ExceptionSet new first: self second: other ]
ExceptionSet >> handles: exception [ ^ (first handles: exception) or: [ second handles: exception ] ]

Class { #name : 'Exception', #superclass : 'Object', #instVars : [ 'messageText', 'exit', 'resumption' ] }

Exception class >> signal [ ^ self new signal ]
Exception class >> signal: text [ ^ self new signal: text ]
Exception class >> handles: exception [ ^ exception isKindOf: self ]
Exception class >> , other [ ^ ExceptionSet new first: self second: other ]
Exception >> messageText [ ^ messageText ifNil: [ self class name ] ]
Exception >> messageText: text [ messageText := text ]
Exception >> description [ ^ self messageText ]
Exception >> exit: aBlock [ exit := aBlock ]
Exception >> signal: text [ messageText := text. ^ self signal ]
Exception >> signal [ resumption := [ :value | ^ value ]. ^ ExceptionHandler deliver: self ]
Exception >> defaultAction [ ^ self messageText asString _raise ]
Exception >> return: value [ exit value: value ]
Exception >> return [ self return: nil ]
Exception >> resume: value [ resumption value: value ]
Exception >> resume [ self resume: nil ]
Exception >> pass [ self resume: (ExceptionHandler deliver: self) ]

Class { #name : 'Notification', #superclass : 'Exception' }

Notification >> defaultAction [ ^ nil ]

Class { #name : 'Error', #superclass : 'Exception' }
Class { #name : 'AssertionFailure', #superclass : 'Error' }
Class { #name : 'KeyNotFound', #superclass : 'Error' }
Class { #name : 'NotFound', #superclass : 'Error' }
Class { #name : 'SubscriptOutOfBounds', #superclass : 'Error' }
Class { #name : 'ZeroDivide', #superclass : 'Error' }
Class { #name : 'MessageNotUnderstood', #superclass : 'Error', #instVars : [ 'message', 'receiver' ] }

MessageNotUnderstood >> message: aMessage receiver: anObject [ message := aMessage. receiver := anObject ]
MessageNotUnderstood >> message [ ^ message ]
MessageNotUnderstood >> receiver [ ^ receiver ]
