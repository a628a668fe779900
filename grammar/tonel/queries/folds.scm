[(method) (block) (comment)] @fold
