/* Reads a capacity off a curve of cost against size. Nothing here reads a clock. */
#ifndef MCA_SWEEP_CALIBRATE_CURVES_H
#define MCA_SWEEP_CALIBRATE_CURVES_H

typedef struct {
    double size;
    double cost; /* NAN if it is not known */
} CurvePoint;

/* The size at which the cost has come half-way from `inside` to `outside`, or NAN if the curve has
 * no such step. Sizes must rise. A point that was disturbed is outvoted by any cheaper one after
 * it. */
double size_at_step(const CurvePoint *points, int count, double inside, double outside);

/* Replacement that is not quite LRU blurs a step, so a stated size near it is the better figure. */
double stated_if_near(double measured, double stated);

/* The sizes 2, 3, 4, 6, 8, 12 and so on. */
double next_size(double size);

/* The ports or slots behind a rate, which never quite reaches their number. */
double count_of_rate(double rate);

/* The fewest that can give a rate which nothing else adds to. Zen 5's six ALUs give only 5.4. */
double ports_for_rate(double rate);

#endif
