/* The other tabular rules on the 16-cell maze in scalar C, with our defaults. Like q_loop.c, they
   use what is known of this maze: its moves are certain, and its episodes are short.
   Usage: gcc -O2 -DRULE=monte_carlo rule_loops.c -o loop && ./loop SEEDS EPISODES */
#include <math.h>
#include <string.h>

#include "maze16.h"

#define ALPHA 0.1
#define GAMMA 0.95
#define LAMBDA 0.8
enum { PAIRS = 64, N = 4, PLANNING_STEPS = 5 };

static struct { /* One seed's memory. A pair is 4 × state + action. */
  double q[PAIRS + 4], both[2][PAIRS + 4], priority[PAIRS + 1];
  int tried[PAIRS], into[17][8], into_count[17], heap[PAIRS + 1], place[PAIRS], queued;
} m;

static inline int act(int s, double epsilon, uint64_t *rng) {
  uint64_t bits = draw(rng);
  return 4 * s + ((uint32_t)bits < epsilon ? (int)(bits >> 62) : greedy(m.q + 4 * s, bits));
}

static inline int after(int pair) { return NEXT[pair >> 2][pair & 3]; }

/* Each rule plays one episode, and returns its length. */

static int monte_carlo(double epsilon, uint64_t *rng) {
  int pairs[STEP_LIMIT], s = 0, t = 0;
  char first[STEP_LIMIT];
  for (uint64_t seen = 0; s != EXIT && t < STEP_LIMIT; t++) {
    int pair = pairs[t] = act(s, epsilon, rng);
    first[t] = !(seen >> pair & 1), seen |= 1ull << pair, s = after(pair);
  }
  double g = s == EXIT ? 1 : GAMMA * m.q[act(s, epsilon, rng)];
  for (int k = t - 1; k >= 0; k--, g *= GAMMA)
    if (first[k]) m.q[pairs[k]] += ALPHA * (g - m.q[pairs[k]]);
  return t;
}

static int n_step_sarsa(double epsilon, uint64_t *rng) {
  int pairs[N], pair = act(0, epsilon, rng);
  double rewards[N];
  for (int t = 0;; t++) {
    int s = after(pair), ends = s == EXIT || t + 1 == STEP_LIMIT;
    pairs[t % N] = pair, rewards[t % N] = s == EXIT, pair = act(s, epsilon, rng);
    double g = m.q[pair];
    for (int k = t; k > t - N && k >= 0; k--) {
      g = rewards[k % N] + GAMMA * g;
      if (ends || k == t - N + 1) m.q[pairs[k % N]] += ALPHA * (g - m.q[pairs[k % N]]);
    }
    if (ends) return t + 1;
  }
}

static int sarsa_lambda(double epsilon, uint64_t *rng) {
  int active[PAIRS], count = 0, t = 0, pair = act(0, epsilon, rng);
  double z[PAIRS] = {0};
  for (int s = 0; s != EXIT && t < STEP_LIMIT; t++) {
    s = after(pair);
    int next = act(s, epsilon, rng);
    double move = ALPHA * ((s == EXIT) + GAMMA * m.q[next] - m.q[pair]);
    if (z[pair] == 0) active[count++] = pair;
    z[pair] = 1, pair = next;
    for (int i = count - 1; i >= 0; i--) {
      int p = active[i];
      m.q[p] += move * z[p];
      if ((z[p] *= GAMMA * LAMBDA) < 1e-8) z[p] = 0, active[i] = active[--count];
    }
  }
  return t;
}

static int double_q(double epsilon, uint64_t *rng) {
  int t = 0;
  for (int s = 0; s != EXIT && t < STEP_LIMIT; t++) {
    int pair = act(s, epsilon, rng);
    uint64_t bits = draw(rng);
    double *one = m.both[bits & 1], *other = m.both[~bits & 1];
    s = after(pair);
    one[pair] += ALPHA * ((s == EXIT) + GAMMA * other[4 * s + greedy(one + 4 * s, bits)] - one[pair]);
    m.q[pair] = one[pair] + other[pair];
  }
  return t;
}

static inline double target(int pair) {
  return (after(pair) == EXIT) + GAMMA * best(m.q + 4 * after(pair));
}

static inline void put(int at, int pair, double priority) {
  m.heap[at] = pair, m.priority[at] = priority, m.place[pair] = at;
}

static inline void consider(int pair) {
  double priority = fabs(target(pair) - m.q[pair]);
  int at = m.place[pair];
  if (priority <= m.priority[at]) return; /* Place 0 stands for "not queued", and holds 0. */
  for (at = at ? at : ++m.queued; at > 1 && m.priority[at / 2] < priority; at /= 2)
    put(at, m.heap[at / 2], m.priority[at / 2]);
  put(at, pair, priority);
}

static int pop(void) {
  int first = m.heap[1], last = m.queued--, at = 1;
  for (int child; (child = 2 * at) < last; at = child) {
    child += m.priority[child + 1] > m.priority[child];
    if (m.priority[child] <= m.priority[last]) break;
    put(at, m.heap[child], m.priority[child]);
  }
  put(at, m.heap[last], m.priority[last]);
  m.place[first] = 0;
  return first;
}

static int prioritized_sweeping(double epsilon, uint64_t *rng) {
  int t = 0;
  for (int s = 0; s != EXIT && t < STEP_LIMIT; t++) {
    int pair = act(s, epsilon, rng);
    s = after(pair);
    if (!m.tried[pair]) m.tried[pair] = 1, m.into[s][m.into_count[s]++] = pair;
    consider(pair);
    for (int k = 0; k < PLANNING_STEPS && m.queued; k++) {
      pair = pop();
      m.q[pair] = target(pair);
      for (int i = 0; i < m.into_count[pair >> 2]; i++) consider(m.into[pair >> 2][i]);
    }
  }
  return t;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  long seeds = atol(argv[1]), episodes = atol(argv[2]), steps = 0, solved = 0;
  clock_t began = clock();
  for (uint64_t seed = 0; seed < (uint64_t)seeds; seed++) {
    uint64_t copy = seed, rng = draw(&copy);
    memset(&m, 0, sizeof m);
    for (long episode = 0; episode < episodes; episode++)
      steps += RULE((double)(episodes - episode) / episodes * 4294967296.0, &rng);
    int s = 0;
    for (int t = 0; t < 7; t++) s = NEXT[s][greedy(m.q + 4 * s, 0)];
    solved += s == EXIT;
  }
  double seconds = (double)(clock() - began) / CLOCKS_PER_SEC;
  printf("{\"steps\": %ld, \"steps_per_second\": %.0f, \"solved\": %ld}\n", steps, steps / seconds, solved);
}
