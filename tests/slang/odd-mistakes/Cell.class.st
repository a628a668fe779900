Class { #name : 'Cell', #superclass : 'SlangStructType', #instVars : [ 'vast', 'small' ] }

Cell class >> instVarNamesAndTypesForTranslationDo: aBlock [
	self allInstVarNames with: #( #( 'int' '[4000000000][4000000000][4000000000]' ) #( 'int' ' : 4' ) ) do: aBlock
]
