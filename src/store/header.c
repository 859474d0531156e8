#include "store/header.h"

#include <hdf5_hl.h>
#include <string.h>

#include "store/checksums.h"

/* So many values of any form fit in a dataset's header, where HDF5's own checksum covers them. */
enum { MOST_COMPACT_VALUES = 4000 };

typedef enum { AS_TEXT, AS_TEXTS, AS_INT, AS_INT64, AS_DOUBLE, AS_INTS, AS_DOUBLES } Form;

typedef struct {
    const char *name;
    Form form;
    size_t offset;
    bool is_optional; /* a text that the first release did not write; NULL where a file lacks it */
} Member;

#define AT(member) .offset = offsetof(Description, member)

static const Member attributes[] = {
    {"study_hash", AS_TEXT, AT(study_hash)},
    {"mca_sweep_version", AS_TEXT, AT(version)},
    {"llvm_version", AS_TEXT, AT(llvm_version)},
    {"config_path", AS_TEXT, AT(config_path)},
    {"config", AS_TEXT, AT(config)},
    {"resolved_config", AS_TEXT, AT(resolved_config)},
    {"cpu", AS_TEXT, AT(cpu)},
    {"triple", AS_TEXT, AT(triple)},
    {"features", AS_TEXT, AT(features)},
    {"method", AS_TEXT, AT(method)},
    {"cost_expression", AS_TEXT, AT(cost)},
    {"cost_given", AS_INT, AT(cost_given)},
    {"baseline_cost", AS_DOUBLE, AT(baseline_cost)},
    {"max_loss", AS_DOUBLE, AT(max_loss)},
    {"seed", AS_INT64, AT(seed)},
    {"requested_iterations", AS_INT64, AT(iterations)},
    {"warnings", AS_TEXTS, AT(warnings)},
    {"failed_kernels", AS_INT, AT(failed_kernels)},
    {"point_count", AS_INT64, AT(point_count)},
    {"point_parameters", AS_TEXTS, AT(parameters)},
    {"axis_count", AS_INT, AT(axis_count)},
    {"setting_count", AS_INT, AT(setting_count)},
    {"histogram_bins", AS_INT, AT(histogram_bins)},
    {"slab_points", AS_INT, AT(slab_points)},
    {"count_bytes", AS_INT, AT(count_bytes)},
    {"wait_count_bytes", AS_INT, AT(wait_count_bytes)},
    {"applies_to", AS_TEXT, AT(applies_to), .is_optional = true},
    {"model", AS_TEXT, AT(model), .is_optional = true},
    {"model_parameters", AS_TEXTS, AT(model_parameters), .is_optional = true},
    {"doubt_kernels", AS_TEXTS, AT(doubt_kernels), .is_optional = true},
    {"doubt_kinds", AS_TEXTS, AT(doubt_kinds), .is_optional = true},
    {"doubt_texts", AS_TEXTS, AT(doubt_texts), .is_optional = true},
    {"kernel_symbols", AS_TEXTS, AT(kernel_symbols), .is_optional = true},
    {"kernel_layouts", AS_TEXTS, AT(kernel_layouts), .is_optional = true},
    {0},
};

/* Scales that the study labels, and variables of the table that no run computes. */
static const Member datasets[] = {
    {"kernel", AS_TEXTS, AT(kernels)},
    {"parameter", AS_TEXTS, AT(baseline_names)},
    {"register_file", AS_TEXTS, AT(register_files)},
    {"buffer", AS_TEXTS, AT(buffers)},
    {"resource", AS_TEXTS, AT(resources)},
    {"kernel_text", AS_TEXTS, AT(kernel_texts)},
    {"kernel_length", AS_INTS, AT(kernel_lengths)},
    {"weight", AS_DOUBLES, AT(weights)},
    {"work", AS_DOUBLES, AT(work)},
    {"elements", AS_DOUBLES, AT(elements)},
    {"flops", AS_DOUBLES, AT(flops)},
    {"bytes_loaded", AS_DOUBLES, AT(bytes_loaded)},
    {"bytes_stored", AS_DOUBLES, AT(bytes_stored)},
    {"peak_flops", AS_DOUBLES, AT(peak_flops)},
    {"kernel_function", AS_TEXTS, AT(kernel_functions)},
    {"kernel_role", AS_TEXTS, AT(kernel_roles)},
    {"kernel_loop", AS_INTS, AT(kernel_loops)},
    {"baseline_value", AS_DOUBLES, AT(baseline_values)},
    {"baseline_limit", AS_TEXTS, AT(baseline_limits)},
    {"curve_parameter", AS_TEXTS, AT(curve_parameters)},
    {"curve_value", AS_DOUBLES, AT(curve_values)},
    {"instruction_kernel", AS_TEXTS, AT(instruction_kernels)},
    {"instruction_text", AS_TEXTS, AT(instruction_texts)},
    {0},
};

#define MEMBER(type, description, member) G_STRUCT_MEMBER(type, description, (member)->offset)

static hid_t type_of(Form form)
{
    if (form == AS_TEXT || form == AS_TEXTS)
        return hdf_text_type();
    if (form == AS_INT || form == AS_INTS)
        return H5T_NATIVE_INT;
    return form == AS_INT64 ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE;
}

static Dimension dimension_named(const char *name)
{
    for (Dimension dimension = DIMENSION_NONE + 1; dimension < DIMENSION_KINDS; dimension++)
        if (g_str_equal(dimensions[dimension].name, name))
            return dimension;
    return DIMENSION_NONE;
}

const void *header_values(const Description *description, const char *variable)
{
    for (const Member *member = datasets; member->name; member++)
        if (g_str_equal(member->name, variable))
            return MEMBER(const void *, description, member);
    return NULL;
}

static void clear_members(Description *description, const Member *members)
{
    for (const Member *member = members; member->name; member++)
        if (member->form == AS_TEXTS)
            g_strfreev(MEMBER(GStrv, description, member));
        else if (member->form == AS_TEXT || member->form >= AS_INTS)
            g_free(MEMBER(void *, description, member));
}

void description_free(Description *description)
{
    if (!description)
        return;
    clear_members(description, attributes);
    clear_members(description, datasets);
    g_free(description);
}

static bool attach_scales(hid_t file, hid_t dataset, const Variable *variable)
{
    if (dimension_named(variable->name))
        return H5DSset_scale(dataset, variable->name) >= 0;
    for (int i = 0; i < variable_rank(variable); i++) {
        g_auto(Handle) scale = H5Dopen2(file, dimensions[variable->shape[i]].name, H5P_DEFAULT);
        if (H5DSattach_scale(dataset, scale, i) < 0)
            return false;
    }
    return true;
}

Handle create_variable(hid_t file, const Description *description, const Variable *variable,
                       hid_t type, hid_t properties)
{
    hsize_t shape[MAX_RANK];
    for (int i = 0; i < MAX_RANK; i++)
        shape[i] = dimension_length(description, variable->shape[i]);
    g_auto(Handle) space = H5Screate_simple(variable_rank(variable), shape, NULL);
    Handle dataset =
        H5Dcreate2(file, variable->name, type, space, H5P_DEFAULT, properties, H5P_DEFAULT);
    if (dataset >= 0 && hdf_write_text(dataset, "units", variable->units) &&
        hdf_write_text(dataset, "long_name", variable->meaning) &&
        attach_scales(file, dataset, variable))
        return dataset;
    handle_close(dataset);
    return H5I_INVALID_HID;
}

static GStrv valid_texts(const char *const *texts, int64_t count)
{
    GStrv valid = g_new0(char *, count + 1);
    for (int64_t i = 0; i < count; i++)
        valid[i] = g_utf8_make_valid(texts[i], -1);
    return valid;
}

static bool write_variable(hid_t file, const Description *description, const Variable *variable,
                           Form form, const void *values)
{
    int64_t count = dimension_length(description, variable->shape[0]);
    g_auto(GStrv) texts = NULL;
    if (form == AS_TEXTS)
        texts = valid_texts((const char *const *)values, count);
    hid_t type = type_of(form);
    g_auto(Handle) properties = H5Pcreate(H5P_DATASET_CREATE);
    if (count > 0 && count <= MOST_COMPACT_VALUES)
        H5Pset_layout(properties, H5D_COMPACT);
    Handle dataset = create_variable(file, description, variable, type, properties);
    if (dataset < 0)
        return false;
    bool written = count == 0 || H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                                          texts ? (const void *)texts : values) >= 0;
    /* Small values reach the disk only now. */
    return H5Dclose(dataset) >= 0 && written;
}

static bool write_scale(hid_t file, const Description *description, Dimension dimension)
{
    Variable scale = {.name = dimensions[dimension].name,
                      .shape = {dimension},
                      .units = "1",
                      .meaning = dimensions[dimension].meaning};
    const char *const *labels = dimension_labels(description, dimension);
    if (labels)
        return write_variable(file, description, &scale, AS_TEXTS, (const void *)labels);
    int count = (int)dimension_length(description, dimension);
    g_autofree int *numbers = g_new(int, count);
    for (int i = 0; i < count; i++)
        numbers[i] = i;
    return write_variable(file, description, &scale, AS_INTS, numbers);
}

static bool write_attribute(hid_t file, const Description *description, const Member *member)
{
    if (member->form == AS_TEXT)
        return hdf_write_text(file, member->name, MEMBER(char *, description, member));
    if (member->form != AS_TEXTS)
        return hdf_write_attribute(file, member->name, type_of(member->form), -1,
                                   &MEMBER(char, description, member));
    GStrv given = MEMBER(GStrv, description, member);
    int64_t count = g_strv_length(given);
    g_auto(GStrv) texts = valid_texts((const char *const *)given, count);
    return hdf_write_attribute(file, member->name, hdf_text_type(), count, (const void *)texts);
}

bool header_write(hid_t file, const Description *description)
{
    bool ok =
        hdf_write_attribute(file, "format_version", H5T_NATIVE_INT, -1, &(int){FORMAT_VERSION}) &&
        hdf_write_text(file, "statistics", level_names[description->level]);
    for (const Member *member = attributes; ok && member->name; member++)
        if (!member->is_optional || MEMBER(void *, description, member))
            ok = write_attribute(file, description, member);
    for (Dimension dimension = 0; ok && dimension < DIMENSION_KINDS; dimension++)
        if (dimension != DIMENSION_POINT && dimension_is_used(description, dimension))
            ok = write_scale(file, description, dimension);
    for (const Member *member = datasets; ok && member->name; member++) {
        const Variable *variable = variable_find(member->name);
        if (variable && description_has(description, variable))
            ok = write_variable(file, description, variable, member->form,
                                MEMBER(void *, description, member));
    }
    return ok;
}

bool header_replace_warnings(hid_t file, const Description *description)
{
    for (const Member *member = attributes; member->name; member++)
        if ((g_str_equal(member->name, "warnings") ||
             g_str_equal(member->name, "failed_kernels")) &&
            (H5Adelete(file, member->name) < 0 || !write_attribute(file, description, member)))
            return false;
    return true;
}

static bool check_format(hid_t file, const char *path, GError **error)
{
    int version = 0;
    htri_t is_ours = H5Aexists(file, "mca_sweep_version");
    if (is_ours < 0 ||
        (is_ours && !hdf_read_number(file, "format_version", H5T_NATIVE_INT, &version)))
        return fail_damaged(error, path, "format_version");
    if (version < 1)
        return fail(error, ERROR_JOB,
                    "%s: HDF5, but not a results file of mca-sweep; name a file that a sweep wrote",
                    path);
    if (version > FORMAT_VERSION)
        return fail(error, ERROR_JOB,
                    "%s: format version %d is newer than this program's %d; upgrade mca-sweep",
                    path, version, FORMAT_VERSION);
    return true;
}

static bool read_level(hid_t file, Description *description)
{
    g_autofree char *name = hdf_read_text(file, "statistics");
    for (description->level = 0; level_names[description->level]; description->level++)
        if (g_strcmp0(name, level_names[description->level]) == 0)
            return true;
    return false;
}

static bool read_attribute(hid_t file, Description *description, const Member *member)
{
    if (member->form == AS_TEXT)
        MEMBER(char *, description, member) = hdf_read_text(file, member->name);
    else if (member->form == AS_TEXTS)
        MEMBER(GStrv, description, member) = hdf_read_texts(file, member->name);
    else
        return hdf_read_number(file, member->name, type_of(member->form),
                               &MEMBER(char, description, member));
    return MEMBER(void *, description, member) != NULL;
}

static bool read_dataset(hid_t file, Description *description, const Member *member)
{
    const Variable *variable = variable_find(member->name);
    if (!variable               ? !dimension_is_used(description, dimension_named(member->name))
        : variable->is_optional ? H5Lexists(file, member->name, H5P_DEFAULT) == 0
                                : !description_has(description, variable))
        return true;
    size_t count = 0;
    if (member->form == AS_TEXTS) {
        GStrv strings = MEMBER(GStrv, description, member) = hdf_read_strings(file, member->name);
        count = strings ? g_strv_length(strings) : 0;
    } else {
        MEMBER(void *, description, member) =
            hdf_read_values(file, member->name, type_of(member->form), &count);
    }
    return MEMBER(void *, description, member) &&
           (!variable || (int64_t)count == dimension_length(description, variable->shape[0]));
}

static int scale_length(hid_t file, Dimension dimension)
{
    g_auto(Handle) scale = H5Dopen2(file, dimensions[dimension].name, H5P_DEFAULT);
    hsize_t shape[MAX_RANK];
    return scale >= 0 && hdf_shape(scale, shape) == 1 ? (int)MIN(shape[0], G_MAXINT) : 0;
}

static bool is_consistent(const Description *d)
{
    return d->kernel_count > 0 && d->point_count > 0 && d->slab_points > 0 && d->axis_count >= 0 &&
           d->axis_count <= d->parameter_count && d->setting_count >= 0 &&
           d->setting_count <= d->baseline_count;
}

static bool doubts_line_up(const Description *d)
{
    if (!d->doubt_kernels || !d->doubt_kinds || !d->doubt_texts)
        return !d->doubt_kernels && !d->doubt_kinds && !d->doubt_texts;
    return g_strv_length(d->doubt_kernels) == g_strv_length(d->doubt_kinds) &&
           g_strv_length(d->doubt_kernels) == g_strv_length(d->doubt_texts);
}

static bool work_is_whole_or_absent(const Description *d)
{
    const void *members[] = {d->flops,        d->bytes_loaded,     d->bytes_stored, d->peak_flops,
                             d->kernel_roles, d->kernel_functions, d->kernel_loops};
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        if (!members[i] != !d->elements)
            return false;
    return true;
}

/* Returns the name of what is wrong, or NULL. */
static const char *read_members(hid_t file, Description *description)
{
    if (!read_level(file, description))
        return "statistics";
    description->top_down = H5Lexists(file, dimensions[DIMENSION_SLOT].name, H5P_DEFAULT) > 0;
    description->has_misses = H5Lexists(file, dimensions[DIMENSION_CACHE].name, H5P_DEFAULT) > 0;
    for (const Member *member = attributes; member->name; member++)
        if ((!member->is_optional || H5Aexists(file, member->name) != 0) &&
            !read_attribute(file, description, member))
            return member->name;
    if (!doubts_line_up(description))
        return "doubt_kernels";
    description->parameter_count = (int)g_strv_length(description->parameters);
    description->kernel_count = scale_length(file, DIMENSION_KERNEL);
    if (description->kernel_layouts &&
        (int)g_strv_length(description->kernel_layouts) != description->kernel_count)
        return "kernel_layouts";
    if (description->kernel_symbols &&
        (int)g_strv_length(description->kernel_symbols) != description->kernel_count)
        return "kernel_symbols";
    description->baseline_count = scale_length(file, DIMENSION_PARAMETER);
    description->curve_count = scale_length(file, DIMENSION_CURVE);
    description->instruction_count = scale_length(file, DIMENSION_INSTRUCTION);
    for (const Member *member = datasets; member->name; member++)
        if (!read_dataset(file, description, member))
            return member->name;
    if (!work_is_whole_or_absent(description))
        return "elements";
    if (description->top_down && !description->baseline_limits)
        return "baseline_limit";
    return is_consistent(description) ? NULL : "point_count";
}

/* For a file without checksums. A byte that was not UTF-8 is stored as U+FFFD, but was hashed as it
 * came. */
static bool fits_its_hash(const Description *description)
{
    const char *replacement = "\uFFFD";
    g_autofree char *hash = description_hash(description);
    bool excused = strstr(description->resolved_config, replacement);
    for (int i = 0; i < description->kernel_count; i++)
        excused = excused || strstr(description->kernels[i], replacement) ||
                  strstr(description->kernel_texts[i], replacement);
    return excused || g_str_equal(hash, description->study_hash);
}

Description *header_read(hid_t file, const char *path, GError **error)
{
    if (!check_format(file, path, error) || !checksums_verify(file, path, error))
        return NULL;
    g_autoptr(Description) description = g_new0(Description, 1);
    const char *wrong = read_members(file, description);
    if (wrong)
        fail_damaged(error, path, wrong);
    else if (!checksums_exist(file) && !fits_its_hash(description))
        fail(error, ERROR_JOB,
             "%s: the file is damaged: its config and kernels do not give its study_hash; copy it "
             "again or rerun the sweep",
             path);
    else
        return g_steal_pointer(&description);
    return NULL;
}
