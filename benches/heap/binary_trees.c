/* The twin of binary_trees.sysmel, on malloc and free. */
#include <stdio.h>
#include <stdlib.h>

typedef struct Tree {
    struct Tree *left;
    struct Tree *right;
} Tree;

static int check(const Tree *tree) {
    return tree->left == NULL ? 1 : 1 + check(tree->left) + check(tree->right);
}

static Tree *grow(int depth) {
    Tree *left = depth == 0 ? NULL : grow(depth - 1);
    Tree *right = depth == 0 ? NULL : grow(depth - 1);
    Tree *tree = malloc(sizeof *tree);
    if (tree == NULL) exit(1);
    tree->left = left;
    tree->right = right;
    return tree;
}

static void fell(Tree *tree) {
    if (tree->left != NULL) {
        fell(tree->left);
        fell(tree->right);
    }
    free(tree);
}

static int check_and_fell(Tree *tree) {
    int sum = check(tree);
    fell(tree);
    return sum;
}

int main(int argc, char **argv) {
    int deepest = argc < 2 ? 18 : atoi(argv[1]);
    printf("stretch tree of depth %d\t check: %d\n", deepest + 1, check_and_fell(grow(deepest + 1)));
    Tree *lasting = grow(deepest);
    for (int depth = 4; depth <= deepest; depth += 2) {
        int count = 1 << (deepest - depth + 4);
        int sum = 0;
        for (int i = 0; i < count; i++) sum += check_and_fell(grow(depth));
        printf("%d\t trees of depth %d\t check: %d\n", count, depth, sum);
    }
    printf("long lived tree of depth %d\t check: %d\n", deepest, check_and_fell(lasting));
    return 0;
}
