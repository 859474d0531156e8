#include "sweep/sweep.h"

#include <math.h>
#include <stdlib.h>

#include "config/machine_files.h"
#include "model/standing_doubts.h"
#include "sweep/workloads.h"

enum { MIN_TOP_BIN = 8, MAX_TOP_BIN = 256, PROBED_POINTS = 4096 };

static void describe_study(const Sweep *sweep, Description *description)
{
    const Study *study = sweep->study;
    description->version = g_strdup(MCA_SWEEP_VERSION);
    description->llvm_version = g_strdup(MCA_SWEEP_LLVM_VERSION);
    description->config_path = g_strdup(study->config->path);
    description->config = g_strdup(study->config->text);
    description->resolved_config = g_strdup(study->resolved);
    description->cpu = g_strdup(study->stock->cpu);
    description->triple = g_strdup(study->stock->triple);
    description->features = g_strdup(sweep->features);
    description->method = g_strdup(METHOD_NAMES[study->method]);
    description->cost = g_strdup(expression_text(study->cost));
    description->cost_given = study->cost_given;
    description->max_loss = study->max_loss;
    description->applies_to = g_strdup(GOAL_SCOPE_NAMES[study->applies_to]);
    description->seed = study->seed;
    description->iterations = study->iterations;
    description->level = study->level;
    description->top_down = study_has_top_down(study);
    description->has_misses = study_meets_memory(study);
}

static GStrv symbol_names(const Sweep *sweep)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    bool differ = false;
    for (int i = 0; i < sweep->kernel_count; i++) {
        const Kernel *kernel = sweep->kernels[i];
        g_strv_builder_add(names, kernel->symbol_name ? kernel->symbol_name : kernel->name);
        differ = differ || kernel->symbol_name;
    }
    return differ ? g_strv_builder_end(names) : NULL;
}

static void describe_kernels(const Sweep *sweep, Description *description)
{
    int count = description->kernel_count = sweep->kernel_count;
    description->kernels = g_new0(char *, count + 1);
    description->kernel_symbols = symbol_names(sweep);
    description->kernel_texts = g_new0(char *, count + 1);
    description->kernel_layouts = g_new0(char *, count + 1);
    description->kernel_lengths = g_new(int, count);
    description->weights = g_memdup2(sweep->weights, count * sizeof(double));
    description->work = g_memdup2(sweep->work, count * sizeof(double));
    g_autoptr(GStrvBuilder) owners = g_strv_builder_new();
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (int i = 0; i < count; i++) {
        const Kernel *kernel = sweep->kernels[i];
        description->kernels[i] = g_strdup(kernel->name);
        description->kernel_texts[i] = g_strdup(kernel->text);
        description->kernel_layouts[i] = g_strdup(kernel->layout);
        description->kernel_lengths[i] = kernel->count;
        for (int j = 0; description->level == LEVEL_FULL && j < kernel->count; j++) {
            g_strv_builder_add(owners, kernel->name);
            g_strv_builder_add(texts, kernel->instructions[j].text);
            description->instruction_count++;
        }
    }
    description->instruction_kernels = g_strv_builder_end(owners);
    description->instruction_texts = g_strv_builder_end(texts);
}

static void describe_doubts(const Sweep *sweep, Description *description)
{
    g_autoptr(GStrvBuilder) kernels = g_strv_builder_new();
    g_autoptr(GStrvBuilder) kinds = g_strv_builder_new();
    g_autoptr(GStrvBuilder) texts = g_strv_builder_new();
    for (int k = 0; k < sweep->kernel_count; k++) {
        g_autoptr(GArray) doubts =
            standing_doubts(sweep->study->stock, sweep->kernels[k], sweep->study->settings,
                            sweep->study->setting_count);
        for (guint i = 0; i < doubts->len; i++) {
            const Doubt *doubt = &g_array_index(doubts, Doubt, i);
            bool is_shared = doubt->kind == DOUBT_BORROWED_MODEL;
            if (is_shared && k > 0)
                continue;
            g_strv_builder_add(kernels, is_shared ? "" : sweep->kernels[k]->name);
            g_strv_builder_add(kinds, DOUBT_NAMES[doubt->kind]);
            g_strv_builder_add(texts, doubt->text);
        }
    }
    const Study *study = sweep->study;
    g_autofree char *missing =
        study->model == MODEL_HARDWARE
            ? missing_file_doubt(study->stock, study->settings, study->setting_count)
            : NULL;
    if (missing) {
        g_strv_builder_add(kernels, "");
        g_strv_builder_add(kinds, DOUBT_NAMES[DOUBT_BORROWED_MODEL]);
        g_strv_builder_add(texts, missing);
    }
    description->doubt_kernels = g_strv_builder_end(kernels);
    description->doubt_kinds = g_strv_builder_end(kinds);
    description->doubt_texts = g_strv_builder_end(texts);
}

static void describe_design(const Sweep *sweep, Description *description)
{
    const Study *study = sweep->study;
    double point[MAX_COLUMNS];
    description->point_count = design_count(sweep->design);
    description->parameter_count = study->column_count;
    description->axis_count = study->axis_count;
    description->parameters = g_new0(char *, study->column_count + 1);
    for (int i = 0; i < study->column_count; i++) {
        description->parameters[i] = g_strdup(study->columns[i].parameter.name);
        point[i] = study->columns[i].baseline;
    }
    description->baseline_cost = expression_value(study->cost, point);

    int count = description->curve_count = design_curve_count(sweep->design);
    description->curve_parameters = g_new0(char *, count + 1);
    description->curve_values = g_new(double, count);
    for (int i = 0; i < count; i++) {
        int axis = design_curve(sweep->design, i, point);
        description->curve_parameters[i] = g_strdup(description->parameters[axis]);
        description->curve_values[i] = point[axis];
    }
}

/* Returns the entry of the parameter, which is added with `value` if it is new. */
static Setting *add_once(GArray *settings, const Parameter *parameter, double value)
{
    guint i = 0;
    while (i < settings->len &&
           g_ascii_strcasecmp(g_array_index(settings, Setting, i).parameter.name,
                              parameter->name) != 0)
        i++;
    if (i == settings->len)
        g_array_append_vals(settings, &(Setting){*parameter, value}, 1);
    return &g_array_index(settings, Setting, i);
}

static void describe_model(const Study *study, Description *description)
{
    if (study->model == MODEL_LLVM)
        return;
    description->model = g_strdup(MODEL_NAMES[study->model]);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (int i = 0; i < study->setting_count; i++)
        if (is_from_model(study, &study->settings[i]))
            g_strv_builder_add(names, study->settings[i].parameter.name);
    description->model_parameters = g_strv_builder_end(names);
}

static void describe_baseline(const Study *study, Description *description)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Setting));
    for (int i = 0; i < study->setting_count; i++)
        add_once(all, &study->settings[i].parameter, 0)->value = study->settings[i].value;
    description->setting_count = (int)all->len;
    g_autoptr(GArray) parameters = parameter_list(&study->baseline);
    for (guint i = 0; i < parameters->len; i++) {
        const Parameter *parameter = &g_array_index(parameters, Parameter, i);
        add_once(all, parameter, parameter_value(parameter, &study->baseline, NULL, 0));
    }
    for (int i = 0; i < study->column_count; i++)
        if (!isnan(study->columns[i].baseline))
            add_once(all, &study->columns[i].parameter, study->columns[i].baseline);

    description->baseline_count = (int)all->len;
    description->baseline_names = g_new0(char *, all->len + 1);
    description->baseline_values = g_new(double, all->len);
    for (guint i = 0; i < all->len; i++) {
        description->baseline_names[i] = g_strdup(g_array_index(all, Setting, i).parameter.name);
        description->baseline_values[i] = g_array_index(all, Setting, i).value;
    }
}

static bool has_buffer(const Study *study, int resource)
{
    for (int i = 0; i < study->column_count; i++)
        if (parameter_size_index(&study->columns[i].parameter) == SIZE_BUFFER + resource)
            return true;
    int32_t stock = study->stock->sizes[SIZE_BUFFER + resource];
    int32_t baseline = study->baseline.sizes[SIZE_BUFFER + resource];
    return (stock > 0 && stock < UNLIMITED) || (baseline > 0 && baseline < UNLIMITED);
}

/* The machine with the ports and register files that any point can add. */
static Machine roomiest_machine(const Study *study)
{
    Machine machine = study->extended;
    for (int i = 0; i < study->setting_count; i++)
        make_room_for(&machine, &study->settings[i].parameter);
    for (int i = 0; i < study->column_count; i++)
        make_room_for(&machine, &study->columns[i].parameter);
    return machine;
}

static void describe_machine(const Study *study, Description *description, Labelling *labelling)
{
    const Machine roomiest = roomiest_machine(study), *machine = &roomiest;
    description->register_files = g_new0(char *, MAX_REGISTER_FILES + 1);
    description->buffers = g_new0(char *, MAX_RESOURCES + 1);
    description->resources = g_new0(char *, MAX_RESOURCES + 1);
    for (int i = 0; i < machine->file_count; i++)
        description->register_files[i] = g_strdup(machine->files[i].name);
    for (int i = 0, buffers = 0, resources = 0; i < machine->resource_count; i++) {
        if (has_buffer(study, i)) {
            description->buffers[buffers] = g_strdup(machine->resources[i].name);
            labelling->buffers[buffers++] = i;
        }
        if (!machine->resources[i].members && *machine->resources[i].name) {
            description->resources[resources] = g_strdup(machine->resources[i].name);
            labelling->resources[resources++] = i;
        }
    }
}

/* More micro-ops can issue in a cycle than are dispatched in one. */
int histogram_bins_for(const Parameter *parameter, double value)
{
    int factor =
        parameter->kind == PARAMETER_DISPATCH_WIDTH ? 2 : parameter->kind == PARAMETER_RETIRE_WIDTH;
    return (int)CLAMP(isfinite(value) ? factor * value : 0, MIN_TOP_BIN, MAX_TOP_BIN) + 1;
}

/* A derived width is only sampled: the last bin takes whatever is wider. */
static int bins_for_width(const Sweep *sweep, ParameterKind kind)
{
    const Study *study = sweep->study;
    Parameter width = parameter_of(&study->baseline, kind, 0);
    int bins = histogram_bins_for(&width, parameter_value(&width, &study->baseline, NULL, 0));
    int64_t count = design_count(sweep->design), probes = MIN(count, PROBED_POINTS);
    for (int i = 0; i < study->column_count; i++) {
        const Column *column = &study->columns[i];
        if (column->parameter.kind != kind)
            continue;
        for (int j = 0; j < column->count; j++)
            bins = MAX(bins, histogram_bins_for(&width, column->values[j]));
        for (int64_t j = 0; i >= study->axis_count && j < probes; j++) {
            double point[MAX_COLUMNS];
            design_point(sweep->design, count - 1 - (j * G_MAXINT32) % count, point);
            bins = MAX(bins, histogram_bins_for(&width, point[i]));
        }
    }
    return bins;
}

/* The most cycles that the study's parameters add to one latency or one use of a unit. */
static double most_added_cycles(const Study *study)
{
    double added = 0;
    for (int i = 0; i < study->setting_count; i++)
        if (parameter_row(&study->settings[i].parameter)->slows &&
            !is_idle_model_setting(study, &study->settings[i].parameter))
            added += fmax(study->settings[i].value, 0);
    for (int i = 0; i < study->column_count; i++) {
        const Column *column = &study->columns[i];
        if (!parameter_row(&column->parameter)->slows)
            continue;
        double most = column->count ? fmax(column->baseline, 0) : MAX_CYCLES;
        for (int j = 0; j < column->count; j++)
            most = fmax(most, column->values[j]);
        added += most;
    }
    return added;
}

/* The cycles of an iteration in which nothing overlaps. */
static double serial_cycles(const Kernel *kernel, double added)
{
    enum { PIPELINE_STAGES = 8 };
    double cycles = 0;
    for (int i = 0; i < kernel->count; i++) {
        const Instruction *instruction = &kernel->instructions[i];
        cycles += PIPELINE_STAGES + instruction->uops + instruction->latency + added +
                  abs(instruction->info.forwarding_delay);
        for (int j = 0; j < instruction->write_count; j++)
            cycles += 1 + instruction->writes[j].latency;
        for (int j = 0; j < instruction->model_use_count; j++)
            cycles += instruction->model_uses[j].release_cycle + added;
    }
    return cycles;
}

static int bytes_to_hold(double most)
{
    return most > 0 && most < G_MAXINT32 ? sizeof(int32_t) : sizeof(int64_t);
}

static void choose_types(const Sweep *sweep, Description *description)
{
    enum { MOST_EVENTS_A_CYCLE = 4 };
    double added = most_added_cycles(sweep->study), slowest = 0;
    for (int i = 0; i < sweep->kernel_count; i++)
        slowest = fmax(slowest, serial_cycles(sweep->kernels[i], added));
    /* 0 where the length of a run is not known. */
    double iterations = description->has_misses ? 0 : (double)sweep->study->iterations;
    description->count_bytes = bytes_to_hold(MOST_EVENTS_A_CYCLE * slowest * iterations);
    description->wait_count_bytes = bytes_to_hold(slowest * iterations * iterations);
}

/* Slabs that hold whole inner grids come out the same wherever the outer axes do not matter. */
static int choose_slab(const Sweep *sweep, const Description *description)
{
    const Study *study = sweep->study;
    int64_t most = choose_slab_points(description, 1), period = 1;
    if (study->method != METHOD_GRID || study->where)
        return (int)most;
    for (int i = study->axis_count - 1; i >= 0 && period * study->columns[i].count <= most; i--)
        period *= study->columns[i].count;
    return choose_slab_points(description, period);
}

char *sweep_hash(const Sweep *sweep)
{
    g_autoptr(Description) description = g_new0(Description, 1);
    describe_study(sweep, description);
    describe_kernels(sweep, description);
    return description_hash(description);
}

void sweep_describe(Sweep *sweep, const GPtrArray *warnings)
{
    Description *description = sweep->description = g_new0(Description, 1);
    describe_study(sweep, description);
    describe_kernels(sweep, description);
    description->study_hash = description_hash(description);
    describe_workloads(sweep, description);
    describe_doubts(sweep, description);
    describe_design(sweep, description);
    describe_model(sweep->study, description);
    describe_baseline(sweep->study, description);
    describe_machine(sweep->study, description, &sweep->labelling);
    int dispatch_bins = bins_for_width(sweep, PARAMETER_DISPATCH_WIDTH);
    int retire_bins = bins_for_width(sweep, PARAMETER_RETIRE_WIDTH);
    description->histogram_bins = MAX(dispatch_bins, retire_bins);
    choose_types(sweep, description);
    description->slab_points = choose_slab(sweep, description);
    description->warnings = g_new0(char *, warnings->len + 1);
    for (guint i = 0; i < warnings->len; i++)
        description->warnings[i] = g_strdup(warnings->pdata[i]);
}
