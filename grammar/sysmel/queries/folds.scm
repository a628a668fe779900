[(block) (dictionary) (literal_array) (byte_array) (comment)] @fold
