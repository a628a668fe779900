Class { #name : 'Cell', #superclass : 'SlangStructType', #instVars : [ 'count', 'untyped' ] }

Cell class >> instVarNamesAndTypesForTranslationDo: aBlock [ aBlock value: 'count' value: #int ]
