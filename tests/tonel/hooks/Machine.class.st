"Every hook, and each thing that a hook can ask of the generator."
Class {
	#name : 'Machine',
	#superclass : 'Engine',
	#instVars : [ 'heap', 'stack', 'counts', 'unused', 'clock' ],
	#classVars : [ 'Depth', 'FromHeader' ]
}

{ #category : 'translation' }
Machine class >> initializeWithOptions: options [
	Depth := (options at: #Depth ifAbsent: [ 4 ]) * self wordSize.
	options at: #Derived put: true
]

{ #category : 'translation' }
Machine class >> moduleName [
	^ 'engine'
]

{ #category : 'translation' }
Machine class >> ancilliaryClasses [
	^ { Heap }
]

{ #category : 'translation' }
Machine class >> isNonArgumentImplicitReceiverVariableName: name [
	^ #( heap machine ) includes: name
]

{ #category : 'translation' }
Machine class >> mustBeGlobal: name [
	^ name = #clock
]

{ #category : 'translation' }
Machine class >> requiredMethodNames: options [
	^ #( step step ) asSet
]

{ #category : 'translation' }
Machine class >> prepareToBeAddedToCodeGenerator: generator [
	generator removeMethodForSelector: #obsolete
]

{ #category : 'translation' }
Machine class >> declareCVarsIn: generator [
	super declareCVarsIn: generator.
	generator
		addHeaderFile: '<stdio.h>';
		addHeaderFile: '"engine.h"';
		addHeaderFile: '<stdio.h>';
		var: #stack declareC: 'sqInt stack[' , Depth printString , ']';
		var: #counts type: #'long long' array: { 1. -2. 1 << 31. 1 << 40 };
		declareVar: #handlers type: #'void *';
		var: #handlers type: #'void *' sizeString: 'Depth' array: #( step run:until: nil );
		removeVariable: 'unused';
		removeConstant: #FromHeader;
		addConstantForBinding: #Added -> $x;
		addSelectorTranslation: #run:until: to: 'run'.
	generator retainMethods: #( run:until: )
]

{ #category : 'translation' }
Machine class >> additionalHeadersDo: aBlock [
	aBlock value: 'engine.h' value: (String streamContents: [ :stream | Cell printTypedefOn: stream ])
]

{ #category : 'translation' }
Machine class >> shouldGenerateTypedefFor: structClass [
	^ structClass ~~ Cell
]

{ #category : 'running' }
Machine >> step [
	^ super step + heap size
]

{ #category : 'running' }
Machine >> simulated [
	<doNotGenerate>
]
