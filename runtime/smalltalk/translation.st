"What a class answers to each hook unless it says otherwise. These are on `Object`, since an input may bring its own roots."
Extension { #name : 'Object' }

Object class >> initialize [ ]
Object class >> initializeWithOptions: options [ ]
Object class >> wordSize [ <service: #wordSize> ]
Object class >> bytesPerWord [ ^ self wordSize ]
Object class >> bytesPerOop [ ^ self wordSize ]
Object class >> moduleName [ ^ self name asString ]
Object class >> ancilliaryClasses [ ^ #() ]
Object class >> isAcceptableAncilliaryClass: aClass [ ^ true ]
Object class >> isStructClass [ ^ false ]
Object class >> isStructType: name [ ^ false ]
Object class >> isInterpreterClass [ ^ false ]
Object class >> constantClass [ ]
Object class >> namesDefinedAtCompileTime [ ^ #() ]
Object class >> prepareToBeAddedToCodeGenerator: generator [ ]
Object class >> requiredMethodNames: options [ ^ #() ]
Object class >> declareCVarsIn: generator [ ]
Object class >> preGenerationHook: generator [ ]
Object class >> implicitReturnTypeFor: selector [ ^ #sqInt ]
Object class >> isNonArgumentImplicitReceiverVariableName: name [ ^ false ]
Object class >> mustBeGlobal: name [ ^ false ]
Object class >> hasHeaderFile [ ^ false ]
Object class >> preambleCCode [ ^ nil ]
Object class >> shouldGenerateTypedefFor: structClass [ ^ true ]
Object class >> renameSelectorIfStaticallyResolved: selector [ ^ selector ]
Object class >> staticallyResolvePolymorphicSelector: selector [ ^ ((self name select: #isUppercase) , '_' , selector) asSymbol ]
Object class >> additionalHeadersDo: aBlock [ ]
Object class >> writeVMHeaderTo: aStream bytesPerWord: wordSize generator: generator [ ]
Object class >> instVarNamesAndTypesForTranslationDo: aBlock [ ]
Object class >> instVarTypeDeclarationsDo: aBlock [ self instVarNamesAndTypesForTranslationDo: aBlock ]

"The methods that these replace need an image: one compiles code, and the other builds a second generator."
Object class >> checkGenerateSurrogate: surrogateClass bytesPerWord: wordSize [ <final> ]
Object class >> primitiveAccessorDepthTable [
	<final>
	^ self primitiveTable collect: [ :each |
		(each isSymbol and: [ each ~~ #primitiveFail ]) ifTrue: [ self accessorDepthOf: each ] ifFalse: [ -1 ] ]
]
Object class >> accessorDepthOf: selector [ <service: #accessorDepth> ]

"For simulation in an image. A class-side caller of an instance's method meets them."
Object >> cCode: code [ ]
Object >> cCode: code inSmalltalk: aBlock [ ^ aBlock value ]
Object >> cCoerce: value to: type [ ^ value ]
Object >> cCoerceSimple: value to: type [ ^ value ]
Object >> simulationOnly: aBlock [ ^ aBlock value ]

Class { #name : 'SlangClass', #superclass : 'Object', #classVars : [ 'ExpensiveAsserts' ] }

SlangClass >> wordSize [ ^ Smalltalk wordSize ]
SlangClass >> bytesPerWord [ ^ Smalltalk wordSize ]
SlangClass >> bytesPerOop [ ^ Smalltalk wordSize ]

Class { #name : 'SlangStructType', #superclass : 'SlangClass' }

SlangStructType class >> isStructClass [ ^ true ]
SlangStructType class >> filteredInstVarNames [ ^ self allInstVarNames ]
SlangStructType class >> structTypeName [ ^ self name ]
SlangStructType class >> structTagName [ ^ '_' , self structTypeName ]
SlangStructType class >> typeForSelf [ ^ self structTypeName , ' *' ]
SlangStructType class >> printTypedefOn: aStream [
	aStream << 'typedef struct ' << self structTagName << ' {'.
	(SlangGenerator new membersOf: self) do: [ :each |
		aStream crtab.
		aStream << each second << ' ' << each first << each third << ';' ].
	aStream cr; << '} '; << self structTypeName; << ';'; cr
]

"What the hooks are given. Its services change the unit that is being put together."
Class { #name : 'SlangGenerator', #superclass : 'Object', #instVars : [ 'vmClass' ], #classVars : [ 'Options' ] }

SlangGenerator >> vmClass: aClass options: pairs [ vmClass := aClass. Options := Dictionary newFromPairs: pairs ]
SlangGenerator >> vmClass: aClass [ vmClass := aClass ]
SlangGenerator >> vmClass [ ^ vmClass ]
SlangGenerator >> pluginClass [ ^ vmClass ]
SlangGenerator >> options [ ^ Options ]
SlangGenerator >> wordSize [ ^ Smalltalk wordSize ]
SlangGenerator >> logger [ ^ Transcript ]
SlangGenerator >> shortMonticelloDescriptionForClass: aClass [ ^ aClass name asString ]

SlangGenerator >> var: name declareC: declaration [ <service: #declareC> ]
SlangGenerator >> var: name type: type [ <service: #declareType> ]
SlangGenerator >> addVariable: name [ <service: #addVariable> ]
SlangGenerator >> tryToRemoveVariable: name [ <service: #removeVariable> ]
SlangGenerator >> declareVar: name type: type [ self addVariable: name; var: name type: type ]
SlangGenerator >> removeVariable: name ifAbsent: aBlock [ ^ (self tryToRemoveVariable: name) ifFalse: aBlock ]
SlangGenerator >> removeVariable: name [
	self removeVariable: name ifAbsent: [
		(vmClass isNonArgumentImplicitReceiverVariableName: name)
			ifFalse: [ self error: 'there is no variable `' , name , '` to remove' ] ]
]
SlangGenerator >> var: name type: type array: elements [ self var: name type: type sizeString: nil array: elements ]
SlangGenerator >> var: name type: type sizeString: size array: table [
	| elements |
	elements := table isCollection ifTrue: [ table ] ifFalse: [ table object ].
	self var: name declareC: type , ' ' , name , '[' , (size ifNil: [ '' ]) , '] = ' , (self cLiteralFor: elements)
]
SlangGenerator >> cLiteralFor: anObject [ ^ self spell: anObject asSlangValue ]
SlangGenerator >> spell: value [ <service: #cLiteral> ]

SlangGenerator >> addHeaderFile: text [ <service: #addHeader> ]
SlangGenerator >> addHeaderFileFirst: text [ <service: #addHeaderFirst> ]
SlangGenerator >> removeConstant: name [ <service: #removeConstant> ]
SlangGenerator >> addConstant: name value: value [ <service: #addConstant> ]
SlangGenerator >> addConstantForBinding: binding [ self addConstant: binding key value: binding value ]
SlangGenerator >> putDefineOf: name as: value on: aStream [ aStream << '#define ' << name << ' ' << value; cr ]
SlangGenerator >> putConditionalDefineOf: name as: value comment: comment on: aStream [
	aStream << '#ifndef ' << name; cr.
	self putDefineOf: name as: value on: aStream.
	aStream << '#endif'; cr
]

SlangGenerator >> cFunctionNameFor: selector [ <service: #functionName> ]
SlangGenerator >> addSelectorTranslation: selector to: name [ <service: #translateSelector> ]
SlangGenerator >> removeMethodForSelector: selector [ <service: #removeMethod> ]
SlangGenerator >> retainMethod: selector [ <service: #retainMethod> ]
SlangGenerator >> retainMethods: selectors [ selectors do: [ :each | self retainMethod: each ]. ^ selectors ]
SlangGenerator >> staticallyResolveMethodNamed: selector forClass: aClass to: newSelector [ <service: #resolveMethod> ]
SlangGenerator >> staticallyResolvedPolymorphicReceiver: name to: aClass [ <service: #resolveReceiver> ]
SlangGenerator >> shouldIncludeMethodFor: aClass selector: selector [
	^ (aClass >> selector) pragmas allSatisfy: [ :pragma |
		pragma selector caseOf: {
			[ #doNotGenerate ] -> [ false ].
			[ #option: ] -> [ self mayBeOn: pragma arguments first in: aClass ].
			[ #notOption: ] -> [ (self mayBeOn: pragma arguments first in: aClass) not ] } otherwise: true ]
]
SlangGenerator >> mayBeOn: option in: aClass [
	(vmClass constantClass namesDefinedAtCompileTime includes: option) ifTrue: [ ^ true ].
	Smalltalk at: option ifPresent: [ :named | ^ ({ vmClass } , vmClass ancilliaryClasses) anySatisfy: [ :each | each includesBehavior: named ] ].
	^ ((aClass bindingOf: option) ifNil: [ Options bindingOf: option ]) ifNil: [ false ] ifNotNil: [ :binding | binding value ~~ false ]
]
SlangGenerator >> selectors [ <service: #mergedSelectors> ]
SlangGenerator >> classOfMethod: selector [ <service: #classOfMethod> ]
SlangGenerator >> methodNamed: selector [
	^ (self classOfMethod: selector) ifNotNil: [ :owner | SlangMethod new methodClass: owner selector: selector ]
]
SlangGenerator >> selectorsAndMethodsDo: aBlock [ self selectors do: [ :each | aBlock value: each value: (self methodNamed: each) ] ]

"The translator asks the rest."
SlangGenerator >> optionPairs [ ^ Options associations collect: [ :each | { each key. each value } ] ]
SlangGenerator >> membersOf: structClass [
	"Each is its name, its type or nil, and what follows its name."
	| types |
	types := Dictionary new.
	structClass filteredInstVarNames do: [ :name | types at: name put: nil ].
	structClass instVarTypeDeclarationsDo: [ :name :type | (types includesKey: name) ifTrue: [ types at: name put: type ] ].
	^ types associations collect: [ :each |
		each value isArray
			ifTrue: [ { each key. each value first. each value size > 1 ifTrue: [ each value last ] ifFalse: [ '' ] } ]
			ifFalse: [ { each key. each value. '' } ] ]
]
SlangGenerator >> typedefOf: structClass [ ^ String streamContents: [ :stream | structClass printTypedefOn: stream ] ]
SlangGenerator >> headerFiles [
	"Each is its name and its text."
	| files text |
	files := OrderedCollection new.
	vmClass additionalHeadersDo: [ :name :contents | files add: { name. contents } ].
	text := String streamContents: [ :stream | vmClass writeVMHeaderTo: stream bytesPerWord: self wordSize generator: self ].
	text ifNotEmpty: [ files add: { 'interp.h'. text } ].
	^ files
]

"A method of the unit."
Class { #name : 'SlangMethod', #superclass : 'CompiledMethod' }

SlangMethod >> definingClass [ ^ methodClass ]
SlangMethod >> export [ ^ (self pragmaAt: #export:) notNil and: [ (self pragmaAt: #export:) arguments first ] ]
SlangMethod >> isAPIMethod [ ^ (self hasPragmaNamed: #api) or: [ self hasPragmaNamed: #api: ] ]
SlangMethod >> returnType: type [ self of: selector returnType: type ]
SlangMethod >> static: aBoolean [ self of: selector static: aBoolean ]
SlangMethod >> of: aSymbol returnType: type [ <service: #setReturnType> ]
SlangMethod >> of: aSymbol static: aBoolean [ <service: #setStatic> ]
