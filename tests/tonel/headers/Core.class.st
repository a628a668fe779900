"
An interpreter whose methods have to get along with its own header.
"
Class { #name : 'Core', #superclass : 'SlangClass', #instVars : [ 'current', 'depth' ], #classVars : [ 'PageSize' ] }

Core class >> isInterpreterClass [ ^ true ]

Core class >> initializeWithOptions: options [ PageSize := options at: #PageSize ifAbsent: [ 0 ] ]

Core class >> ancilliaryClasses [ ^ { Page } ]

Core class >> declareCVarsIn: generator [
	generator var: #current type: #Page; var: #version declareC: 'int version = 5'
]

Core class >> mustBeGlobal: name [ ^ name = 'version' ]

Core >> current [ <cmacro: '() GIV(current)'> <returnTypeC: #Page> ]

Core >> wordAt: address [ <api> ^ self unsignedLongAt: address ]

Core >> floatAtPointer: oop [ ^ oop + 1 ]

Core >> tra: a ce: b with: c [ <doNotGenerate> ]

Core >> trace: a with: b [ self tra: a ce: b with: 100 ]

Core >> page: page [
	<var: #page type: #'Page *'>
	^ self cCode: 'page->size'
]

Core >> write: number on: stream [
	<var: #stream type: #Stream>
	stream f: '%d\n' printf: { number signedIntFromLong }
]

Core >> forward: number to: stream [ self write: number on: stream ]

Core >> main [
	"Once." | low high stream | "Only once."
	<var: #low declareC: 'static int low[2] = {1, 2}'>
	<var: #high declareC: 'static int high[2] = {3, 4}'>
	<var: #stream type: #Stream>
	<var: #depth type: #int>
	self current size: PageSize.
	depth := self page: (self addressOf: self current).
	self eassert: [ (self wordAt: (self addressOf: depth)) = 30 ].
	self trace: (low at: 1) with: (high at: 1).
	stream := self output.
	self forward: (self floatAtPointer: depth) to: stream
]
