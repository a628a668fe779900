Class { #name : 'Cell', #superclass : 'SlangStructType', #instVars : [ 'count', 'small', 'wide', 'half' ] }

Cell class >> instVarNamesAndTypesForTranslationDo: aBlock [
	self allInstVarNames with: #( 'int' #( 'int' ' : 4' ) #( 'usqLong' ' : 40' ) #( 'usqLong' ' : 32' ) ) do: aBlock
]
