/* The vector trainer's loops. rows.h includes this once for each instruction set, after defining
 * VECTOR, LANES, OP, PATH and TARGET. A `width` is in floats, and is a whole number of vectors.
 */

#define LOAD OP(loadu)
#define STORE OP(storeu)
#define SPLAT OP(set1)
#define FMADD OP(fmadd)

/* Gather and scatter hold this many vectors of a row in registers while they pass over the rows.
   That takes a count that the compiler knows, so each count has its own copy of the loop. */
#define PART 14
/* Unless told to unroll, GCC turns the plainest of these loops into memset and memcpy. */
#define EACH(v, n) SW_UNROLLED for (int v = 0; v < n; v++)
#define WITH_COUNT(count, call)                                                     \
    switch (count) {                                                                \
    case 1: call(1); break;   case 2: call(2); break;   case 3: call(3); break;     \
    case 4: call(4); break;   case 5: call(5); break;   case 6: call(6); break;     \
    case 7: call(7); break;   case 8: call(8); break;   case 9: call(9); break;     \
    case 10: call(10); break; case 11: call(11); break; case 12: call(12); break;   \
    case 13: call(13); break; default: call(PART);                                  \
    }

TARGET SW_NOT_INLINED void PATH(gather_part)(float *sum, float *copy, const float *matrix,
                                             ptrdiff_t stride, const int32_t *rows,
                                             const float *weights, ptrdiff_t count,
                                             ptrdiff_t width, sw_wanted *wanted) {
    VECTOR total[PART];
    sw_wanted soon = *wanted;
#define GATHER(n)                                                                                \
    EACH(v, n) total[v] = SPLAT(0);                                                              \
    for (ptrdiff_t i = 0; i < count; i++) {                                                      \
        const float *row = matrix + rows[i] * stride;                                            \
        VECTOR weight = SPLAT(weights[i]);                                                       \
        if (i % 4 == 0) sw_fetch_one(&soon);                                                     \
        EACH(v, n) total[v] = FMADD(weight, LOAD(row + v * LANES), total[v]);                    \
    }                                                                                            \
    EACH(v, n) STORE(sum + v * LANES, total[v]), STORE(copy + v * LANES, total[v])
    WITH_COUNT(width / LANES, GATHER)
#undef GATHER
    *wanted = soon;
}

/* sum = copy = the sum of weights[i] * matrix[rows[i]] */
TARGET static void PATH(gather)(float *sum, float *copy, const float *matrix, ptrdiff_t stride,
                                const int32_t *rows, const float *weights, ptrdiff_t count,
                                ptrdiff_t width, sw_wanted *wanted) {
    for (ptrdiff_t at = 0; at < width; at += PART * LANES)
        PATH(gather_part)(sum + at, copy + at, matrix + at, stride, rows, weights, count,
                          width - at, wanted);
}

TARGET SW_NOT_INLINED void PATH(scatter_part)(const float *now, const float *before, float *matrix,
                                              ptrdiff_t stride, const int32_t *rows,
                                              const float *gains, ptrdiff_t count, ptrdiff_t width,
                                              sw_wanted *wanted) {
    VECTOR change[PART];
    sw_wanted soon = *wanted;
#define SCATTER(n)                                                                               \
    EACH(v, n) change[v] = OP(sub)(LOAD(now + v * LANES), LOAD(before + v * LANES));             \
    for (ptrdiff_t i = 0; i < count; i++) {                                                      \
        float *row = matrix + rows[i] * stride;                                                  \
        VECTOR gain = SPLAT(gains[i]);                                                           \
        if (i % 2 == 0) sw_fetch_one(&soon);                                                     \
        EACH(v, n) STORE(row + v * LANES, FMADD(gain, change[v], LOAD(row + v * LANES)));        \
    }
    WITH_COUNT(width / LANES, SCATTER)
#undef SCATTER
    *wanted = soon;
}

/* matrix[rows[i]] += gains[i] * (now - before), for each i */
TARGET static void PATH(scatter)(const float *now, const float *before, float *matrix,
                                 ptrdiff_t stride, const int32_t *rows, const float *gains,
                                 ptrdiff_t count, ptrdiff_t width, sw_wanted *wanted) {
    for (ptrdiff_t at = 0; at < width; at += PART * LANES)
        PATH(scatter_part)(now + at, before + at, matrix + at, stride, rows, gains, count,
                           width - at, wanted);
}

/* 1/2 + tanh(x/2)/2, with tanh's Pade approximant of order 7/6, which reaches 1 at 4.97.
   It is within 0.0001 of the sigmoid everywhere. */
TARGET SW_INLINED VECTOR PATH(sigmoid)(VECTOR x) {
    VECTOR y = OP(max)(OP(min)(OP(mul)(x, SPLAT(0.5f)), SPLAT(4.97f)), SPLAT(-4.97f));
    VECTOR square = OP(mul)(y, y);
    VECTOR above = FMADD(square, SPLAT(0.5f), SPLAT(189.0f));
    VECTOR below = FMADD(square, SPLAT(28.0f), SPLAT(3150.0f));
    above = FMADD(FMADD(above, square, SPLAT(8662.5f)), square, SPLAT(67567.5f));
    below = FMADD(FMADD(below, square, SPLAT(62370.0f)), square, SPLAT(135135.0f));
    return FMADD(y, OP(div)(above, below), SPLAT(0.5f));
}

/* The dot products of n inputs, one or two, with every output. */
TARGET SW_INLINED void PATH(score)(int n, float **inputs, float **outputs, float *scores,
                                   ptrdiff_t width, sw_wanted *wanted) {
    VECTOR sums[2][SW_GROUP];
    for (int i = 0; i < n; i++)
        for (int k = 0; k < SW_GROUP; k++) sums[i][k] = SPLAT(0);
    for (ptrdiff_t at = 0; at < width; at += LANES) {
        VECTOR input[2];
        if (at % 64 == 0) sw_fetch_one(wanted);
        for (int i = 0; i < n; i++) input[i] = LOAD(inputs[i] + at);
        for (int k = 0; k < SW_GROUP; k++) {
            VECTOR output = LOAD(outputs[k] + at);
            for (int i = 0; i < n; i++) sums[i][k] = FMADD(input[i], output, sums[i][k]);
        }
    }
    for (int i = 0; i < n; i++) PATH(totals)(scores + i * SW_SCORES, sums[i]);
}

/* Moves n inputs, one or two, along every output, and every output along them. */
TARGET SW_INLINED void PATH(update)(int n, float **inputs, float **outputs, const float *steps,
                                    ptrdiff_t width, sw_wanted *wanted) {
    VECTOR step[2][SW_GROUP];
    float *rows[2] = {inputs[0], inputs[n - 1]};
    for (int i = 0; i < n; i++)
        for (int k = 0; k < SW_GROUP; k++) step[i][k] = SPLAT(steps[i * SW_SCORES + k]);
    for (ptrdiff_t at = 0; at < width; at += LANES) {
        VECTOR input[2], change[2];
        if (at % 32 == 0) sw_fetch_one(wanted);
        for (int i = 0; i < n; i++) input[i] = LOAD(rows[i] + at);
        for (int k = 0; k < SW_GROUP; k++) {
            VECTOR output = LOAD(outputs[k] + at);
            for (int i = 0; i < n; i++)
                change[i] = k ? FMADD(step[i][k], output, change[i]) : OP(mul)(step[i][k], output);
            for (int i = 0; i < n; i++) output = FMADD(step[i][k], input[i], output);
            STORE(outputs[k] + at, output);
        }
        /* Read again, since the two inputs may be the same row. */
        for (int i = 0; i < n; i++) STORE(rows[i] + at, OP(add)(LOAD(rows[i] + at), change[i]));
    }
}

/* One gradient step on the logistic loss of `count` inputs, each with SW_GROUP outputs:
 *
 *     scores[i][k] = inputs[i] . outputs[k]
 *     steps[i][k] = rates[k] * (labels[k] - sigmoid(scores[i][k]))
 *     inputs[i] += steps[i][k] * outputs[k], and outputs[k] += steps[i][k] * inputs[i]
 *
 * `labels` and `rates` hold their SW_SCORES values twice over, to fill the widest vector.
 */
TARGET static void PATH(learn)(float **inputs, ptrdiff_t count, float **outputs,
                               const float *labels, const float *rates, float *scores,
                               ptrdiff_t width, sw_wanted *wanted) {
    float steps[SW_MAX_INPUTS * SW_SCORES];
    /* Local copies, which the compiler can see that no store to a row changes. */
    float *rows[SW_GROUP];
    sw_wanted soon = *wanted;
    ptrdiff_t i;
    for (int k = 0; k < SW_GROUP; k++) rows[k] = outputs[k];

    for (i = 0; i + 2 <= count; i += 2)
        PATH(score)(2, inputs + i, rows, scores + i * SW_SCORES, width, &soon);
    if (i < count) PATH(score)(1, inputs + i, rows, scores + i * SW_SCORES, width, &soon);

    for (ptrdiff_t at = 0; at < count * SW_SCORES; at += LANES) {
        VECTOR error = OP(sub)(LOAD(labels + at % SW_SCORES), PATH(sigmoid)(LOAD(scores + at)));
        STORE(steps + at, OP(mul)(LOAD(rates + at % SW_SCORES), error));
    }

    for (i = 0; i + 2 <= count; i += 2)
        PATH(update)(2, inputs + i, rows, steps + i * SW_SCORES, width, &soon);
    if (i < count) PATH(update)(1, inputs + i, rows, steps + i * SW_SCORES, width, &soon);
    *wanted = soon;
}

static const sw_row_loops PATH(loops) = {LANES, PATH(gather), PATH(scatter), PATH(learn)};

#undef WITH_COUNT
#undef EACH
#undef PART
#undef FMADD
#undef SPLAT
#undef STORE
#undef LOAD
#undef TARGET
#undef PATH
#undef OP
#undef LANES
#undef VECTOR
