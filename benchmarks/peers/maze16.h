/* What the C loops share: the 16-cell maze, random numbers and greedy actions. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { EXIT = 16, STEP_LIMIT = 1000 };
static const int NEXT[16][4] = {
    {0, 1, 4, 0},     {1, 2, 1, 0},    {2, 3, 2, 1},     {3, 3, 7, 2},
    {0, 5, 8, 4},     {5, 6, 9, 4},    {6, 6, 10, 5},    {3, 7, 11, 7},
    {4, 8, 8, 8},     {5, 9, 13, 9},   {6, 10, 14, 10},  {7, 11, 11, 11},
    {12, 13, 12, 12}, {9, 13, 13, 12}, {10, 15, 14, 14}, {15, 16, 15, 14}};

static uint64_t draw(uint64_t *state) { /* SplitMix64 */
  uint64_t z = (*state += 0x9e3779b97f4a7c15);
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

static double best(const double *q) {
  double a = q[0] > q[1] ? q[0] : q[1], b = q[2] > q[3] ? q[2] : q[3];
  return a > b ? a : b;
}

static int greedy(const double *q, uint64_t bits) {
  int ties[4], count = 0;
  double top = best(q);
  for (int a = 0; a < 4; a++)
    if (q[a] == top) ties[count++] = a;
  return ties[(bits >> 32) * count >> 32];
}
