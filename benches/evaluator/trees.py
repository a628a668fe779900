class Tree:
    left: "Tree | None" = None
    right: "Tree | None" = None

    def count(self) -> int:
        return 1 + self.left.count() + self.right.count() if self.left and self.right else 1


def grow(depth: int) -> Tree:
    tree = Tree()
    if depth > 0:
        tree.left = grow(depth - 1)
        tree.right = grow(depth - 1)
    return tree


print(sum(grow(14).count() for _ in range(60)))
