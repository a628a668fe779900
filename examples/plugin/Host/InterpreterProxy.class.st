"
Only the signatures and the categories matter. They match include/sqVirtualMachine.h.
"
Class {
	#name : 'InterpreterProxy',
	#superclass : 'Object',
	#package : 'Host'
}

{ #category : 'stack access' }
InterpreterProxy >> stackValue: offset [
]

{ #category : 'stack access' }
InterpreterProxy >> stackIntegerValue: offset [
]

{ #category : 'stack access' }
InterpreterProxy >> pop: count thenPush: oop [
	<returnTypeC: #void>
]

{ #category : 'object access' }
InterpreterProxy >> fetchPointer: index ofObject: oop [
]

{ #category : 'object access' }
InterpreterProxy >> byteSizeOf: oop [
]

{ #category : 'object access' }
InterpreterProxy >> firstIndexableField: oop [
	<returnTypeC: #'void *'>
]

{ #category : 'object access' }
InterpreterProxy >> sizeOfSTArrayFromCPrimitive: elements [
	<var: #elements type: #'void *'>
]

{ #category : 'testing' }
InterpreterProxy >> isBytes: oop [
]

{ #category : 'testing' }
InterpreterProxy >> isIntegerObject: oop [
]

{ #category : 'objects' }
InterpreterProxy >> integerObjectOf: value [
]

{ #category : 'objects' }
InterpreterProxy >> trueObject [
]

{ #category : 'objects' }
InterpreterProxy >> falseObject [
]

{ #category : 'objects' }
InterpreterProxy >> classByteArray [
]

{ #category : 'objects' }
InterpreterProxy >> instantiateClass: class indexableSize: size [
]

{ #category : 'failing' }
InterpreterProxy >> failed [
]

{ #category : 'failing' }
InterpreterProxy >> primitiveFail [
]

{ #category : 'failing' }
InterpreterProxy >> primitiveFailFor: code [
]
