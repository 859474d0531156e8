/* Pointer chase: summing a linked list takes one load latency a node. */
typedef struct Node {
    const struct Node *next;
    long value;
} Node;

long chase(const Node *node)
{
    long sum = 0;
    for (; node; node = node->next)
        sum += node->value;
    return sum;
}
