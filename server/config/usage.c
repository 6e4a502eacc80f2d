/* Prints --help and the manual's table from the settings' description. */
#include "server/config/usage.h"

#include "server/config/settings.h"

#include <inttypes.h>
#include <string.h>

enum { HELP_INDENT = 8, HELP_COLUMNS = 80, FACT_BYTES = 64 };

static const char introduction[] =
    "Usage: dingerd [options]\n"
    "\n"
    "Hosts co-op ball games. With no options it serves this machine only.\n"
    "\n"
    "A setting such as --rooms-max is also the variable DINGER_ROOMS_MAX and the key\n"
    "\"rooms_max\" in the file. Flags override variables, which override the file.\n"
    "Repeat a flag marked ..., or separate its variable's items with commas.\n"
    "\n"
    "Options:\n"
    "  --config FILE\n"
    "        Read settings from this JSON file, or from the one in DINGER_CONFIG.\n"
    "  --check\n"
    "        Check the settings and the files that they name, and exit.\n"
    "  --help\n"
    "        Print this text. --help=markdown prints the settings as a table.\n"
    "  --version\n"
    "        Print the version.\n";

struct facts {
    char flag[SETTING_NAME_BYTES];
    const char *placeholder;
    char allowed[FACT_BYTES], by_default[FACT_BYTES];
};

static struct facts facts_of(const struct dg_field *field, const struct config *defaults) {
    struct facts facts = {.placeholder = field->codec ? field->codec->type_name : ""};
    setting_flag(field, facts.flag);
    const void *value = (const char *)defaults + field->offset;
    if (field->kind == DG_KIND_INT) {
        facts.placeholder = "N";
        snprintf(facts.allowed, FACT_BYTES, "%.0f to %.0f", field->min, field->max);
        snprintf(facts.by_default, FACT_BYTES, "%" PRId64, dg_field_get_number(field, value));
    } else if (field->kind == DG_KIND_ENUM) {
        facts.placeholder = "NAME";
        for (const char *const *name = field->names; *name; name++) {
            size_t used = strlen(facts.allowed);
            snprintf(facts.allowed + used, FACT_BYTES - used, "%s%s", used ? ", " : "", *name);
        }
        snprintf(facts.by_default, FACT_BYTES, "%s", field->names[*(const int32_t *)value]);
    }
    return facts;
}

static void print_wrapped(const char *text, FILE *out) {
    while (*text) {
        size_t length = strlen(text);
        if (length > HELP_COLUMNS - HELP_INDENT)
            for (length = HELP_COLUMNS - HELP_INDENT; length > 1 && text[length] != ' ';) length--;
        fprintf(out, "%*s%.*s\n", HELP_INDENT, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

void usage_print_help(const struct config *defaults, FILE *out) {
    fputs(introduction, out);
    for (size_t i = 0; i < settings_schema.count; i++) {
        const struct dg_field *field = &settings_schema.fields[i];
        struct facts facts = facts_of(field, defaults);
        fprintf(out, "  %s%s%s", facts.flag, facts.placeholder[0] ? " " : "", facts.placeholder);
        if (facts.allowed[0]) fprintf(out, "  (%s; default %s)", facts.allowed, facts.by_default);
        fputc('\n', out);
        print_wrapped(field->doc, out);
    }
}

void usage_print_table(const struct config *defaults, FILE *out) {
    fputs("| Key | Value | Default | Meaning |\n|---|---|---|---|\n", out);
    for (size_t i = 0; i < settings_schema.count; i++) {
        const struct dg_field *field = &settings_schema.fields[i];
        struct facts facts = facts_of(field, defaults);
        bool is_switch = field->kind == DG_KIND_BOOL;
        const char *value = facts.allowed[0] ? facts.allowed : facts.placeholder;
        fprintf(out, "| `%s` | %s | %s | %s |\n", field->name, is_switch ? "true, false" : value,
                is_switch ? "false" : facts.by_default, field->doc);
    }
}
