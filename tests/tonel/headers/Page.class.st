Class { #name : 'Page', #superclass : 'SlangStructType', #instVars : [ 'size' ] }

Page class >> instVarNamesAndTypesForTranslationDo: aBlock [ aBlock value: #size value: #int ]
