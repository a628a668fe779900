int reserve(int count);
int note(const char *text);

int fill(int count) {
    if (!reserve(count)) return note("no room");
    note("filling");
    return reserve(count * 2);
}

int grow(int count) {
    note("growing");
    while (!reserve(count)) count /= 2;
    reserve(count + 1);
    return count;
}
