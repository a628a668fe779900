Class { #name : 'Word', #superclass : 'SlangStructType' }

Word class >> structTypeName [ ^ 'sqInt' ]
