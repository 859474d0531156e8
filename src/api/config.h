/* What the host has asked for, and loading it. */
#ifndef MCA_SWEEP_API_CONFIG_H
#define MCA_SWEEP_API_CONFIG_H

#include "mca_sweep.h"
#include "study/run.h"

struct mca_config {
    char *path;           /* or NULL */
    GPtrArray *keys;      /* "SECTION.KEY=VALUE", one for each key */
    GHashTable *assembly; /* see Config.kernel_texts */
    int threads;
    bool shortcuts;
};

/* A config that is read and checked, with its kernels. No points are chosen yet. */
typedef struct {
    Config *config;
    GPtrArray *studies; /* of LoadedStudy */
    int threads;
    RunRequest request; /* tells where the config's own recordings go; may be left 0 */
} LoadedConfig;

/* Call it on a worker. Clear `loaded` even if it fails. */
bool load_config(const mca_config *given, LoadedConfig *loaded, GError **error);
void loaded_config_clear(LoadedConfig *loaded);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoadedConfig, loaded_config_clear)

#endif
