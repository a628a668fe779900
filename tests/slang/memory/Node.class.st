Class { #name : 'Node', #superclass : 'Link', #instVars : [ 'weight', 'tag', 'delta', 'marked', 'name', 'where', 'simulated' ] }

Node class >> filteredInstVarNames [
	^ self allInstVarNames copyWithout: 'simulated'
]

Node class >> instVarNamesAndTypesForTranslationDo: aBlock [
	self filteredInstVarNames
		with: #( 'struct _Node *' 'unsigned char' #( 'unsigned' ' : 4' ) #( 'int' ' : 3' ) #( 'unsigned' #Boolean ' : 1' ) #( 'char' '[10]' ) 'Point' )
		do: aBlock
]

Node >> total [
	^ weight + (next ifNotNil: [ next total ])
]

Node >> each: aBlock [
	| node |
	node := self.
	[ node notNil ] whileTrue: [ aBlock value: node. node := node next ]
]
