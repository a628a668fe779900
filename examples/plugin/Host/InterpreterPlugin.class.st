"
The least that a plugin needs of its superclass. A plugin for a real VM gets that VM's.
"
Class {
	#name : 'InterpreterPlugin',
	#superclass : 'SlangClass',
	#instVars : [
		'interpreterProxy',
		'moduleName'
	],
	#classVars : [
		'PrimErrBadArgument',
		'PrimErrBadIndex',
		'PrimErrBadReceiver'
	],
	#package : 'Host'
}

{ #category : 'linking' }
InterpreterPlugin >> getModuleName [
	<export: true>
	<returnTypeC: #'const char *'>
	^ moduleName
]

{ #category : 'linking' }
InterpreterPlugin >> setInterpreter: proxy [
	<export: true>
	<var: #proxy type: #'struct VirtualMachine *'>
	interpreterProxy := proxy.
	interpreterProxy majorVersion = (self cCode: 'VM_PROXY_MAJOR') ifFalse: [ ^ false ].
	interpreterProxy minorVersion < (self cCode: 'VM_PROXY_MINOR') ifTrue: [ ^ false ].
	self expandDereferenceInterpreterProxyFunctionTable.
	^ true
]
