"A subclass has `do:`. Its class has `withAll:`, through which every derived collection is made."
Class { #name : 'Collection', #superclass : 'Object' }

Collection class >> with: a [ ^ self withAll: { a } ]
Collection class >> with: a with: b [ ^ self withAll: { a. b } ]
Collection class >> with: a with: b with: c [ ^ self withAll: { a. b. c } ]
Collection class >> with: a with: b with: c with: d [ ^ self withAll: { a. b. c. d } ]
Collection class >> withAll: elements [ ^ self new addAll: elements; yourself ]
Collection class >> newFrom: elements [ ^ self withAll: elements ]
Collection class >> new: capacity [ ^ self new ]

Collection >> isCollection [ ^ true ]
Collection >> size [ ^ self count: [ :each | true ] ]
Collection >> isEmpty [ ^ self size = 0 ]
Collection >> isEmptyOrNil [ ^ self isEmpty ]
Collection >> notEmpty [ ^ self isEmpty not ]
Collection >> isNotEmpty [ ^ self isEmpty not ]
Collection >> ifEmpty: aBlock [ ^ self isEmpty ifTrue: aBlock ifFalse: [ self ] ]
Collection >> ifNotEmpty: aBlock [ ^ self ifEmpty: [ self ] ifNotEmpty: aBlock ]
Collection >> ifEmpty: emptyBlock ifNotEmpty: aBlock [ ^ self isEmpty ifTrue: emptyBlock ifFalse: [ aBlock cull: self ] ]
Collection >> ifNotEmpty: aBlock ifEmpty: emptyBlock [ ^ self ifEmpty: emptyBlock ifNotEmpty: aBlock ]

Collection >> do: aBlock separatedBy: separator [
	self withIndexDo: [ :each :index | index > 1 ifTrue: [ separator value ]. aBlock value: each ]
]
Collection >> withIndexDo: aBlock [ self inject: 1 into: [ :index :each | aBlock value: each value: index. index + 1 ] ]
Collection >> doWithIndex: aBlock [ self withIndexDo: aBlock ]
Collection >> inject: start into: aBlock [
	| result |
	result := start.
	self do: [ :each | result := aBlock value: result value: each ].
	^ result
]
Collection >> reduce: aBlock [ ^ self asArray allButFirst inject: self anyOne into: aBlock ]
Collection >> fold: aBlock [ ^ self reduce: aBlock ]
Collection >> sum [ ^ self inject: 0 into: [ :sum :each | sum + each ] ]
Collection >> sum: aBlock [ ^ self inject: 0 into: [ :sum :each | sum + (aBlock value: each) ] ]
Collection >> detectSum: aBlock [ ^ self sum: aBlock ]
Collection >> max [ ^ self reduce: [ :a :b | a max: b ] ]
Collection >> min [ ^ self reduce: [ :a :b | a min: b ] ]
Collection >> detectMax: key [ ^ self reduce: [ :a :b | (key value: b) > (key value: a) ifTrue: [ b ] ifFalse: [ a ] ] ]
Collection >> detectMin: key [ ^ self reduce: [ :a :b | (key value: b) < (key value: a) ifTrue: [ b ] ifFalse: [ a ] ] ]
Collection >> count: test [ ^ self sum: [ :each | (test value: each) asBit ] ]
Collection >> occurrencesOf: element [ ^ self count: [ :each | each = element ] ]

Collection >> detect: test ifFound: aBlock ifNone: noneBlock [
	self do: [ :each | (test value: each) ifTrue: [ ^ aBlock cull: each ] ].
	^ noneBlock value
]
Collection >> detect: test ifNone: noneBlock [ ^ self detect: test ifFound: [ :each | each ] ifNone: noneBlock ]
Collection >> detect: test [ ^ self detect: test ifNone: [ NotFound signal: 'no element passes the test' ] ]
Collection >> anyOne [ ^ self detect: [ :each | true ] ifNone: [ self error: 'this collection is empty' ] ]
Collection >> anySatisfy: test [ self do: [ :each | (test value: each) ifTrue: [ ^ true ] ]. ^ false ]
Collection >> noneSatisfy: test [ ^ (self anySatisfy: test) not ]
Collection >> allSatisfy: test [ ^ self noneSatisfy: [ :each | (test value: each) not ] ]
Collection >> includes: element [ ^ self anySatisfy: [ :each | each = element ] ]
Collection >> identityIncludes: element [ ^ self anySatisfy: [ :each | each == element ] ]
Collection >> includesAll: elements [ ^ elements allSatisfy: [ :each | self includes: each ] ]
Collection >> includesAny: elements [ ^ elements anySatisfy: [ :each | self includes: each ] ]
Collection >> includesAnyOf: elements [ ^ self includesAny: elements ]

Collection >> gather: aBlock [
	| gathered |
	gathered := OrderedCollection new.
	self do: [ :each | aBlock value: gathered value: each ].
	^ gathered
]
Collection >> collect: aBlock as: aClass [ ^ aClass withAll: (self gather: [ :all :each | all add: (aBlock value: each) ]) ]
Collection >> collect: aBlock [ ^ self collect: aBlock as: self species ]
Collection >> flatCollect: aBlock [ ^ self species withAll: (self gather: [ :all :each | all addAll: (aBlock value: each) ]) ]
Collection >> select: test [ ^ self species withAll: (self gather: [ :all :each | (test value: each) ifTrue: [ all add: each ] ]) ]
Collection >> reject: test [ ^ self select: [ :each | (test value: each) not ] ]
Collection >> select: test thenCollect: aBlock [ ^ (self select: test) collect: aBlock ]
Collection >> select: test thenDo: aBlock [ (self select: test) do: aBlock ]
Collection >> reject: test thenCollect: aBlock [ ^ (self reject: test) collect: aBlock ]
Collection >> reject: test thenDo: aBlock [ (self reject: test) do: aBlock ]
Collection >> collect: aBlock thenSelect: test [ ^ (self collect: aBlock) select: test ]
Collection >> , elements [ ^ self species withAll: (self asArray asOrderedCollection addAll: elements; yourself) ]
Collection >> copyWith: element [ ^ self , { element } ]
Collection >> copyWithout: element [ ^ self reject: [ :each | each = element ] ]
Collection >> copyWithoutAll: elements [ | set | set := elements asSet. ^ self reject: [ :each | set includes: each ] ]
Collection >> difference: elements [ ^ self copyWithoutAll: elements ]
Collection >> intersection: elements [ ^ self select: [ :each | elements includes: each ] ]
Collection >> union: elements [ ^ self species withAll: (self asSet , elements) ]
Collection >> sorted [ ^ self sorted: [ :a :b | a <= b ] ]
Collection >> sorted: inOrder [ ^ self asArray copy sort: inOrder ]

Collection >> addAll: elements [ elements asArray do: [ :each | self add: each ]. ^ elements ]
Collection >> remove: element [ ^ self remove: element ifAbsent: [ NotFound signal: element printString , ' is not there' ] ]
Collection >> removeAll: elements [ elements asArray do: [ :each | self remove: each ]. ^ elements ]

Collection >> as: aClass [ ^ aClass withAll: self ]
Collection >> asArray [ ^ (self gather: [ :all :each | all add: each ]) asArray ]
Collection >> asByteArray [ ^ ByteArray withAll: self ]
Collection >> asOrderedCollection [ ^ OrderedCollection withAll: self ]
Collection >> asSortedCollection [ ^ SortedCollection withAll: self ]
Collection >> asSortedCollection: inOrder [ ^ (SortedCollection sortBlock: inOrder) addAll: self; yourself ]
Collection >> asSet [ ^ Set withAll: self ]
Collection >> asIdentitySet [ ^ IdentitySet withAll: self ]
Collection >> asDictionary [ ^ Dictionary withAll: self ]
Collection >> printOn: aStream [ super printOn: aStream. self printElementsOn: aStream ]
Collection >> printElementsOn: aStream [
	aStream nextPut: $(.
	self do: [ :each | aStream print: each ] separatedBy: [ aStream space ].
	aStream nextPut: $)
]

"A subclass has `size` and `elementAt:`, which counts from 0 and checks nothing."
Class { #name : 'SequenceableCollection', #superclass : 'Collection' }

SequenceableCollection class >> streamContents: aBlock [
	| stream |
	stream := WriteStream on: self new.
	aBlock value: stream.
	^ stream contents
]
SequenceableCollection >> hasIndex: index [ ^ index isInteger and: [ 0 < index and: [ index <= self size ] ] ]
SequenceableCollection >> offsetOf: index [
	(self hasIndex: index) ifTrue: [ ^ index - 1 ].
	^ SubscriptOutOfBounds signal: 'the index ' , index printString , ' is not between 1 and ' , self size printString
]
SequenceableCollection >> at: index [ ^ self elementAt: (self offsetOf: index) ]
SequenceableCollection >> at: index ifAbsent: aBlock [ ^ (self hasIndex: index) ifTrue: [ self at: index ] ifFalse: aBlock ]
SequenceableCollection >> at: index put: value [ self elementAt: (self offsetOf: index) put: value. ^ value ]
SequenceableCollection >> atAll: indices put: value [ indices do: [ :index | self at: index put: value ] ]
SequenceableCollection >> atAllPut: value [ self from: 1 to: self size put: value ]
SequenceableCollection >> from: first to: last put: value [ self atAll: (first to: last) put: value ]
SequenceableCollection >> swap: a with: b [ | held | held := self at: a. self at: a put: (self at: b); at: b put: held ]
SequenceableCollection >> replaceFrom: first to: last with: source [ self replaceFrom: first to: last with: source startingAt: 1 ]
SequenceableCollection >> replaceFrom: first to: last with: source startingAt: start [
	first to: last do: [ :index | self at: index put: (source at: index - first + start) ]
]
SequenceableCollection >> first [ ^ self at: 1 ]
SequenceableCollection >> second [ ^ self at: 2 ]
SequenceableCollection >> third [ ^ self at: 3 ]
SequenceableCollection >> fourth [ ^ self at: 4 ]
SequenceableCollection >> last [ ^ self at: self size ]

SequenceableCollection >> do: aBlock [
	| offset |
	offset := 0.
	[ offset < self size ] whileTrue: [ aBlock value: (self elementAt: offset). offset := offset + 1 ]
]
SequenceableCollection >> reverseDo: aBlock [ self reversed do: aBlock ]
SequenceableCollection >> keysAndValuesDo: aBlock [ self withIndexDo: [ :each :index | aBlock value: index value: each ] ]
SequenceableCollection >> pairsDo: aBlock [ 2 to: self size by: 2 do: [ :i | aBlock value: (self at: i - 1) value: (self at: i) ] ]
SequenceableCollection >> with: other do: aBlock [ self asArray with: other collect: aBlock ]
SequenceableCollection >> with: other collect: aBlock [
	self size = other size ifFalse: [ self error: 'these collections differ in size' ].
	^ self withIndexCollect: [ :each :index | aBlock value: each value: (other at: index) ]
]
SequenceableCollection >> withIndexCollect: aBlock [
	^ (1 to: self size) collect: [ :index | aBlock value: (self at: index) value: index ] as: self species
]
SequenceableCollection >> collectWithIndex: aBlock [ ^ self withIndexCollect: aBlock ]

SequenceableCollection >> findFirst: test [ ^ (1 to: self size) detect: [ :i | test value: (self at: i) ] ifNone: 0 ]
SequenceableCollection >> findLast: test [ ^ (self size to: 1 by: -1) detect: [ :i | test value: (self at: i) ] ifNone: 0 ]
SequenceableCollection >> indexOf: element [ ^ self findFirst: [ :each | each = element ] ]
SequenceableCollection >> lastIndexOf: element [ ^ self findLast: [ :each | each = element ] ]
SequenceableCollection >> indexOf: element ifAbsent: aBlock [
	| index |
	index := self indexOf: element.
	^ index = 0 ifTrue: aBlock ifFalse: [ index ]
]
SequenceableCollection >> has: part after: offset [
	(offset between: 0 and: self size - part size) ifFalse: [ ^ false ].
	^ (1 to: part size) allSatisfy: [ :index | (part at: index) = (self at: index + offset) ]
]
SequenceableCollection >> beginsWith: prefix [ ^ self has: prefix after: 0 ]
SequenceableCollection >> endsWith: suffix [ ^ self has: suffix after: self size - suffix size ]
SequenceableCollection >> = other [
	^ self species == other species and: [ self size = other size and: [ self beginsWith: other ] ]
]
SequenceableCollection >> hash [ ^ self size ]

SequenceableCollection >> copyFrom: first to: last [ ^ (first to: last) collect: [ :i | self at: i ] as: self species ]
SequenceableCollection >> first: count [ ^ self copyFrom: 1 to: count ]
SequenceableCollection >> last: count [ ^ self allButFirst: self size - count ]
SequenceableCollection >> allButFirst [ ^ self allButFirst: 1 ]
SequenceableCollection >> allButLast [ ^ self allButLast: 1 ]
SequenceableCollection >> allButFirst: count [ ^ self copyFrom: count + 1 to: self size ]
SequenceableCollection >> allButLast: count [ ^ self first: self size - count ]
SequenceableCollection >> copyUpTo: element [ ^ self first: (self indexOf: element ifAbsent: [ self size + 1 ]) - 1 ]
SequenceableCollection >> copyUpThrough: element [ ^ self first: (self indexOf: element ifAbsent: [ self size ]) ]
SequenceableCollection >> copyAfter: element [ ^ self allButFirst: (self indexOf: element ifAbsent: [ self size ]) ]
SequenceableCollection >> copyWithFirst: element [ ^ (self species with: element) , self ]
SequenceableCollection >> copyReplaceFrom: first to: last with: part [ ^ (self first: first - 1) , part , (self allButFirst: last) ]
SequenceableCollection >> reversed [ ^ (self size to: 1 by: -1) collect: [ :i | self at: i ] as: self species ]
SequenceableCollection >> reverse [ ^ self reversed ]
SequenceableCollection >> sorted: inOrder [ ^ (self species withAll: self) sort: inOrder ]
SequenceableCollection >> sort [ self sort: [ :a :b | a <= b ] ]
SequenceableCollection >> sort: inOrder [
	"Sysmel's block says whether the first must come first, and Smalltalk's whether it may."
	self replaceFrom: 1 to: self size with: (self asArray _copy _sort: [ :a :b | (inOrder value: b value: a) not ]; yourself)
]
SequenceableCollection >> asSlangValue [ ^ self asArray ]
SequenceableCollection >> readStream [ ^ ReadStream on: self ]
SequenceableCollection >> writeStream [ ^ WriteStream on: self ]

Class { #name : 'ArrayedCollection', #superclass : 'SequenceableCollection' }

ArrayedCollection class >> new [ ^ self new: 0 ]
ArrayedCollection class >> new: size withAll: value [ ^ (self new: size) atAllPut: value; yourself ]
ArrayedCollection class >> withAll: elements [
	| result |
	result := self new: elements size.
	elements withIndexDo: [ :each :index | result at: index put: each ].
	^ result
]
ArrayedCollection >> size [ ^ self _size _asInteger ]
ArrayedCollection >> elementAt: offset [ ^ self _at: offset ]
ArrayedCollection >> elementAt: offset put: value [ self _at: offset put: value ]

Class { #name : 'Array', #superclass : 'ArrayedCollection' }

Array class >> new: size [ ^ size _newArray ]
Array class >> withAll: elements [ ^ elements asArray copy ]
Array >> isArray [ ^ true ]
Array >> asArray [ ]
Array >> printOn: aStream [ aStream nextPut: $#. self printElementsOn: aStream ]

Class { #name : 'ByteArray', #superclass : 'ArrayedCollection' }

ByteArray class >> new: size [ ^ size _newBytes ]
ByteArray >> elementAt: offset [ ^ (self _at: offset) _asInteger ]
ByteArray >> asString [ ^ self _decodeAsString ]

"Typed arrays matter only for the tables that they become, so they are plain ones."
Class { #name : 'WordArray', #superclass : 'Array' }

WordArray class >> new: size [ ^ Array new: size withAll: 0 ]

Class { #name : 'IntegerArray', #superclass : 'WordArray' }

Class { #name : 'Interval', #superclass : 'SequenceableCollection', #instVars : [ 'start', 'step', 'size' ] }

Interval class >> from: first to: last [ ^ self from: first to: last by: 1 ]
Interval class >> from: first to: last by: step [ ^ self new start: first step: step size: (last - first // step + 1 max: 0) ]
Interval >> start: first step: stride size: count [ start := first. step := stride. size := count ]
Interval >> species [ ^ Array ]
Interval >> size [ ^ size ]
Interval >> elementAt: offset [ ^ offset * step + start ]

Class { #name : 'OrderedCollection', #superclass : 'SequenceableCollection', #instVars : [ 'list' ] }

OrderedCollection class >> new [ ^ self basicNew removeAll; initialize; yourself ]
OrderedCollection >> removeAll [ list := nil _newList ]
OrderedCollection >> postCopy [ list := list _copy ]
OrderedCollection >> size [ ^ list _size _asInteger ]
OrderedCollection >> elementAt: offset [ ^ list _at: offset ]
OrderedCollection >> elementAt: offset put: value [ list _at: offset put: value ]
OrderedCollection >> asArray [ ^ list _asArray ]
OrderedCollection >> add: element [ list _addLast: element. ^ element ]
OrderedCollection >> addLast: element [ ^ self add: element ]
OrderedCollection >> addFirst: element [ list _addFirst: element. ^ element ]
OrderedCollection >> add: element beforeIndex: index [ list _insert: element at: index - 1. ^ element ]
OrderedCollection >> addAllLast: elements [ ^ self addAll: elements ]
OrderedCollection >> addAllFirst: elements [ elements reverseDo: [ :each | self addFirst: each ]. ^ elements ]
OrderedCollection >> addIfNotPresent: element [ (self includes: element) ifFalse: [ self add: element ]. ^ element ]
OrderedCollection >> removeAt: index [ | element | element := self at: index. list _removeAt: index - 1. ^ element ]
OrderedCollection >> removeFirst [ ^ self removeAt: 1 ]
OrderedCollection >> removeLast [ ^ self removeAt: self size ]
OrderedCollection >> remove: element ifAbsent: aBlock [ ^ self removeAt: (self indexOf: element ifAbsent: [ ^ aBlock value ]) ]

Class { #name : 'SortedCollection', #superclass : 'OrderedCollection', #instVars : [ 'inOrder' ] }

SortedCollection class >> sortBlock: aBlock [ ^ self new sortBlock: aBlock ]
SortedCollection >> initialize [ inOrder := [ :a :b | a <= b ] ]
SortedCollection >> sortBlock: aBlock [ inOrder := aBlock. self sort: aBlock ]
SortedCollection >> species [ ^ OrderedCollection ]
SortedCollection >> add: element [
	^ self add: element beforeIndex: (self findLast: [ :each | inOrder value: each value: element ]) + 1
]
SortedCollection >> addAll: elements [ elements do: [ :each | list _addLast: each ]. self sort: inOrder. ^ elements ]

"Sets and dictionaries keep the order of insertion, so what is made from them is the same on every run."
Class { #name : 'HashedCollection', #superclass : 'Collection', #instVars : [ 'table' ] }

HashedCollection class >> new [ ^ self basicNew removeAll; initialize; yourself ]
HashedCollection >> removeAll [ table := nil _newTable ]
HashedCollection >> postCopy [ table := table _copy ]
HashedCollection >> size [ ^ table _size _asInteger ]
HashedCollection >> keyFor: anObject [ ^ anObject tableKey ]
HashedCollection >> entries [ ^ table _values _asArray ]

Class { #name : 'Set', #superclass : 'HashedCollection' }

Set >> do: aBlock [ self entries do: aBlock ]
Set >> includes: element [ ^ table _includesKey: (self keyFor: element) ]
Set >> add: element [ (self includes: element) ifFalse: [ table _at: (self keyFor: element) put: element ]. ^ element ]
Set >> remove: element ifAbsent: aBlock [
	^ (self includes: element) ifTrue: [ table _removeKey: (self keyFor: element). element ] ifFalse: aBlock
]
Set >> = other [ ^ self class == other class and: [ self size = other size and: [ self includesAll: other ] ] ]
Set >> hash [ ^ self size ]

Class { #name : 'IdentitySet', #superclass : 'Set' }

IdentitySet >> keyFor: anObject [ ^ anObject identityTableKey ]

Class { #name : 'Dictionary', #superclass : 'HashedCollection' }

Dictionary class >> newFromPairs: pairs [ | result | result := self new. pairs pairsDo: [ :k :v | result at: k put: v ]. ^ result ]
Dictionary >> isDictionary [ ^ true ]
Dictionary >> postCopy [ | old | old := self associations. self removeAll; addAll: old ]
Dictionary >> bindingOf: key [ ^ table _atOrNil: (self keyFor: key) ]
Dictionary >> addBindings: bindings [ bindings do: [ :each | table _at: (self keyFor: each key) put: each ] ]
Dictionary >> associationAt: key ifAbsent: aBlock [ ^ (self bindingOf: key) ifNil: aBlock ]
Dictionary >> associationAt: key [
	^ self associationAt: key ifAbsent: [ KeyNotFound signal: 'there is no key ' , key printString ]
]
Dictionary >> includesKey: key [ ^ (self bindingOf: key) notNil ]
Dictionary >> at: key [ ^ (self associationAt: key) value ]
Dictionary >> at: key ifPresent: aBlock ifAbsent: absentBlock [
	^ (self bindingOf: key) ifNil: absentBlock ifNotNil: [ :binding | aBlock cull: binding value ]
]
Dictionary >> at: key ifPresent: aBlock [ ^ self at: key ifPresent: aBlock ifAbsent: nil ]
Dictionary >> at: key ifAbsent: aBlock [ ^ self at: key ifPresent: [ :value | value ] ifAbsent: aBlock ]
Dictionary >> at: key ifAbsentPut: aBlock [ ^ self at: key ifAbsent: [ self at: key put: aBlock value ] ]
Dictionary >> at: key put: value [
	(self bindingOf: key) ifNil: [ self addBindings: { key -> value } ] ifNotNil: [ :binding | binding value: value ].
	^ value
]
Dictionary >> add: association [ self at: association key put: association value. ^ association ]
Dictionary >> addAll: others [ super addAll: (others isDictionary ifTrue: [ others associations ] ifFalse: [ others ]). ^ others ]
Dictionary >> , others [ ^ self copy addAll: others; yourself ]
Dictionary >> removeKey: key [ | value | value := self at: key. table _removeKey: (self keyFor: key). ^ value ]
Dictionary >> removeKey: key ifAbsent: aBlock [ ^ (self includesKey: key) ifTrue: [ self removeKey: key ] ifFalse: aBlock ]
Dictionary >> keyAtValue: value [ ^ (self associations detect: [ :each | each value = value ]) key ]
Dictionary >> keyAtValue: value ifAbsent: aBlock [ ^ (self includes: value) ifTrue: [ self keyAtValue: value ] ifFalse: aBlock ]
Dictionary >> associations [ ^ self entries ]
Dictionary >> keys [ ^ self associations collect: [ :each | each key ] ]
Dictionary >> values [ ^ self associations collect: [ :each | each value ] ]
Dictionary >> do: aBlock [ self values do: aBlock ]
Dictionary >> valuesDo: aBlock [ self do: aBlock ]
Dictionary >> keysDo: aBlock [ self keys do: aBlock ]
Dictionary >> associationsDo: aBlock [ self associations do: aBlock ]
Dictionary >> keysAndValuesDo: aBlock [ self associationsDo: [ :each | aBlock value: each key value: each value ] ]
Dictionary >> associationsSelect: test [ ^ self class withAll: (self associations select: test) ]
Dictionary >> select: test [ ^ self associationsSelect: [ :each | test value: each value ] ]
Dictionary >> collect: aBlock [ ^ self associations collect: [ :each | each key -> (aBlock value: each value) ] as: self class ]

Class { #name : 'IdentityDictionary', #superclass : 'Dictionary' }

IdentityDictionary >> keyFor: anObject [ ^ anObject identityTableKey ]

Class { #name : 'OrderedDictionary', #superclass : 'Dictionary' }
