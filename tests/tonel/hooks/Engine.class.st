Class { #name : 'Engine', #superclass : 'SlangClass', #instVars : [ 'pc' ] }

{ #category : 'translation' }
Engine class >> declareCVarsIn: generator [
	generator var: #pc type: #'char *'
]

{ #category : 'running' }
Engine >> initialize [
	pc := 0
]

{ #category : 'running' }
Engine >> step [
	^ 1
]

{ #category : 'running' }
Engine >> run: from until: to [
	^ to - from
]

{ #category : 'running' }
Engine >> simulated [
	^ 2
]

{ #category : 'running' }
Engine >> obsolete [
	^ 3
]

{ #category : 'running' }
Engine >> abstract [
	^ self subclassResponsibility
]
