"Reflection. The translator holds the classes, and answers what it knows of them."
Class { #name : 'Behavior', #superclass : 'Object', #classVars : [ 'Pools' ] }

Behavior >> isBehavior [ ^ true ]
Behavior >> basicNew [ <service: #basicNew> ]
Behavior >> new [ ^ self basicNew initialize; yourself ]
Behavior >> name [ <service: #name> ]
Behavior >> printOn: aStream [ aStream nextPutAll: self name ]
Behavior >> shallowCopy [ ]
Behavior >> instanceSide [ <service: #instanceSide> ]
Behavior >> theNonMetaClass [ ^ self instanceSide ]
Behavior >> classSide [ ^ self instanceSide class ]
Behavior >> isMeta [ ^ self ~~ self instanceSide ]
Behavior >> isClass [ ^ self isMeta not ]
Behavior >> isAbstract [ ^ false ]
Behavior >> environment [ ^ Smalltalk ]
Behavior >> comment [ <service: #comment> ]

Behavior >> superclass [ <service: #superclass> ]
Behavior >> allSuperclasses [ ^ self superclass ifNil: [ OrderedCollection new ] ifNotNil: #withAllSuperclasses ]
Behavior >> withAllSuperclasses [ ^ self allSuperclasses addFirst: self; yourself ]
Behavior >> inheritsFrom: aClass [ ^ self ~~ aClass and: [ self includesBehavior: aClass ] ]
Behavior >> includesBehavior: aClass [ <service: #includesBehavior> ]
Behavior >> subclasses [ <service: #subclasses> ]
Behavior >> allSubclasses [ ^ self subclasses flatCollect: #withAllSubclasses ]
Behavior >> withAllSubclasses [ ^ { self } , self allSubclasses ]
Behavior >> allSubclassesDo: aBlock [ self allSubclasses do: aBlock ]
Behavior >> withAllSubclassesDo: aBlock [ self withAllSubclasses do: aBlock ]

Behavior >> instVarNames [ <service: #instVarNames> ]
Behavior >> allInstVarNames [ ^ (self superclass ifNil: [ #() ] ifNotNil: #allInstVarNames) , self instVarNames ]
Behavior >> instSize [ ^ self allInstVarNames size ]
Behavior >> instVarIndexFor: name ifAbsent: aBlock [ ^ self allInstVarNames indexOf: name ifAbsent: aBlock ]
Behavior >> classVariables [ <service: #classVariables> ]
Behavior >> classVarNames [ ^ (self classVariables collect: #key) sorted ]
Behavior >> classVarNamed: name [ ^ self classPool at: name ]
Behavior >> classVarNamed: name put: value [ ^ self classPool at: name put: value ]
Behavior >> classPool [
	Pools ifNil: [ Pools := Dictionary new ].
	^ Pools at: self instanceSide ifAbsentPut: [ Dictionary new addBindings: self classVariables ]
]
Behavior >> sharedPools [ <service: #sharedPools> ]
Behavior >> bindingOf: name [ <service: #bindingOf> ]

Behavior >> selectors [ <service: #selectors> ]
Behavior >> allSelectors [ ^ (self withAllSuperclasses flatCollect: #selectors) asSet ]
Behavior >> includesSelector: selector [ ^ (self protocolNameOfSelector: selector) notNil ]
Behavior >> canUnderstand: selector [ ^ (self whichClassIncludesSelector: selector) notNil ]
Behavior >> whichClassIncludesSelector: selector [ <service: #whichClassIncludesSelector> ]
Behavior >> selectorNear: selector [ <service: #selectorNear> ]
Behavior >> protocolNameOfSelector: selector [ <service: #protocolNameOfSelector> ]
Behavior >> whichCategoryIncludesSelector: selector [ ^ self protocolNameOfSelector: selector ]
Behavior >> protocolNames [ ^ (self selectors collect: [ :each | self protocolNameOfSelector: each ]) asSet asArray ]
Behavior >> selectorsInProtocol: name [ ^ self selectors select: [ :each | (self protocolNameOfSelector: each) = name ] ]
Behavior >> pragmasOfSelector: selector [ <service: #pragmasOfSelector> ]
Behavior >> methods [ ^ self selectors collect: [ :each | self >> each ] ]
Behavior >> >> selector [ ^ self compiledMethodAt: selector ]
Behavior >> compiledMethodAt: selector [
	^ self compiledMethodAt: selector ifAbsent: [ KeyNotFound signal: '`' , self name , '` has no `' , selector , '`' ]
]
Behavior >> compiledMethodAt: selector ifAbsent: aBlock [
	^ (self includesSelector: selector) ifTrue: [ self methodFor: selector ] ifFalse: aBlock
]
Behavior >> lookupSelector: selector [
	^ (self whichClassIncludesSelector: selector) ifNotNil: [ :owner | owner >> selector ]
]
Behavior >> methodFor: selector [ ^ CompiledMethod new methodClass: self selector: selector ]

Class { #name : 'Class', #superclass : 'Behavior' }
Class { #name : 'Metaclass', #superclass : 'Behavior' }

Metaclass >> soleInstance [ ^ self instanceSide ]

Class { #name : 'SharedPool', #superclass : 'Object' }

SharedPool class >> includesKey: name [ ^ self classPool includesKey: name ]
SharedPool class >> keysDo: aBlock [ self classPool keysDo: aBlock ]

"It also stands for `thisContext`."
Class { #name : 'CompiledMethod', #superclass : 'Object', #instVars : [ 'methodClass', 'selector' ] }

CompiledMethod >> methodClass: aClass selector: aSymbol [ methodClass := aClass. selector := aSymbol asSymbol ]
CompiledMethod >> method [ ]
CompiledMethod >> methodClass [ ^ methodClass ]
CompiledMethod >> selector [ ^ selector ]
CompiledMethod >> numArgs [ ^ selector numArgs ]
CompiledMethod >> protocolName [ ^ methodClass protocolNameOfSelector: selector ]
CompiledMethod >> pragmas [
	^ (methodClass pragmasOfSelector: selector) collect: [ :each | Pragma selector: each first arguments: each allButFirst ]
]
CompiledMethod >> pragmaAt: aSymbol [ ^ self pragmas detect: [ :each | each selector = aSymbol ] ifNone: nil ]
CompiledMethod >> hasPragmaNamed: aSymbol [ ^ (self pragmaAt: aSymbol) notNil ]

Class { #name : 'Pragma', #superclass : 'Message' }

Pragma >> keyword [ ^ selector ]
Pragma >> key [ ^ selector ]

"The globals are the classes. The machine that it describes is the target."
Class { #name : 'Smalltalk', #superclass : 'Object' }

Smalltalk class >> classNamed: name [ <service: #classNamed> ]
Smalltalk class >> at: name ifAbsent: aBlock [ ^ (self classNamed: name) ifNil: aBlock ]
Smalltalk class >> at: name ifPresent: aBlock [ ^ (self classNamed: name) ifNotNil: aBlock ]
Smalltalk class >> at: name [
	^ self at: name ifAbsent: [ KeyNotFound signal: 'no input defines the class `' , name asString , '`' ]
]
Smalltalk class >> includesKey: name [ ^ (self classNamed: name) notNil ]
Smalltalk class >> hasClassNamed: name [ ^ self includesKey: name ]
Smalltalk class >> globals [ ]
Smalltalk class >> image [ ]
Smalltalk class >> vm [ ]
Smalltalk class >> endianness [ <service: #endianness> ]
Smalltalk class >> isBigEndian [ ^ self endianness == #big ]
Smalltalk class >> isLittleEndian [ ^ self endianness == #little ]
Smalltalk class >> specialObjectsArray [ ^ #() ]

"It writes to standard error."
Class { #name : 'Transcript', #superclass : 'Object' }

Transcript class >> nextPutAll: text [ <service: #show> ]
Transcript class >> show: anObject [ self nextPutAll: anObject asString ]
Transcript class >> << anObject [ self show: anObject ]
Transcript class >> nextPut: aCharacter [ self show: aCharacter ]
Transcript class >> print: anObject [ self show: anObject printString ]
Transcript class >> showCr: anObject [ self show: anObject; cr ]
Transcript class >> crShow: anObject [ self cr; show: anObject ]
Transcript class >> cr [ self show: Character lf ]
Transcript class >> newLine [ self cr ]
Transcript class >> space [ self show: ' ' ]
Transcript class >> tab [ self show: Character tab ]
Transcript class >> flush [ ]
Transcript class >> endEntry [ ]
