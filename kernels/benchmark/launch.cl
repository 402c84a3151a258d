kernel void add(global uint* total, uint amount) { *total += amount; }
