Class { #name : 'Page', #superclass : 'SlangStructType', #instVars : [ 'size' ] }

Page class >> initializeWithOptions: options [ options at: #PageSize put: 30 ]

Page class >> instVarNamesAndTypesForTranslationDo: aBlock [ aBlock value: #size value: #int ]
