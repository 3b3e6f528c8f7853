/* The parser of line protocol. */
#include "daemon/learn/random.h"
#include "daemon/lines/line.h"
#include "daemon/lines/scalar.h"
#include "proto/value.h"
#include "tests/unit/support/check.h"

#include <inttypes.h>
#include <stdlib.h>

static void show_value(FILE *out, const msgpack_object *value)
{
    if (value->type == MSGPACK_OBJECT_STR)
        fprintf(out, "<%.*s>", (int)value->via.str.size, value_text(value).bytes);
    else if (value->type == MSGPACK_OBJECT_FLOAT64)
        fprintf(out, "%gf", value->via.f64);
    else
        msgpack_object_print(out, *value);
}

static void show_record(FILE *out, const struct flat_record *record)
{
    fprintf(out, "<%.*s>", (int)record->stream.size, record->stream.bytes);
    for (uint32_t i = 0; i < record->values.size; i++) {
        show_value(out, &record->values.ptr[i].key);
        show_value(out, &record->values.ptr[i].val);
    }
    if (record->has_time)
        fprintf(out, "@%" PRId64, record->time);
    fputc(';', out);
}

/* Each record is shown, and each bad line's number. */
static void check_reading(const char *input, const char *expected)
{
    char shown[512] = "";
    FILE *out = fmemopen(shown, sizeof shown, "w");
    struct line_reader reader = {.unit = 1};
    struct flat_record record;
    struct error error;
    for (struct text unread = text_of(input); unread.size > 0;) {
        enum line_reading reading = line_read(&reader, &unread, true, &record, &error);
        assert_int_not_equal(reading, LINE_PARTIAL);
        if (reading == LINE_RECORD)
            show_record(out, &record);
        else if (reading == LINE_BAD)
            fprintf(out, "bad %" PRIu64 ";", reader.number);
    }
    fclose(out);
    line_reader_release(&reader);
    assert_string_equal(shown, expected);
}

TEST(every_type_of_field)
{
    check_reading("m a=1,b=-.5,c=2.,d=1e3,e=-1.5E-2\n", "<m><a>1f<b>-0.5f<c>2f<d>1000f<e>-0.015f;");
    check_reading("m a=-9223372036854775808i,b=18446744073709551615u,c=0i\n",
                  "<m><a>-9223372036854775808<b>18446744073709551615<c>0;");
    check_reading("m a=t,b=T,c=true,d=True,e=TRUE\n", "<m><a>true<b>true<c>true<d>true<e>true;");
    check_reading("m a=f,b=F,c=false,d=False,e=FALSE\n",
                  "<m><a>false<b>false<c>false<d>false<e>false;");
    check_reading("m,t=7 a=\"\",b=\"x, y=z\" -5\n", "<m><t><7><a><><b><x, y=z>@-5;");
    check_reading("m a=1 9223372036854775807\n", "<m><a>1f@9223372036854775807;");
}

TEST(escapes)
{
    check_reading("a\\ b\\,c=d,k\\=\\ =v\\,\\= f\\,=1\n", "<a b,c=d><k= ><v,=><f,>1f;");
    check_reading("m,path=C:\\new\\\\x,q=\"a\" \"f\"=1\n",
                  "<m><path><C:\\new\\\\x><q><\"a\"><\"f\">1f;");
    check_reading("m,t=a\\\\,b f=1\n", "<m><t><a\\,b><f>1f;");
    check_reading("m s=\"\\\"a\\\\\",t=\"\\n\"\n", "<m><s><\"a\\><t><\\n>;");
    check_reading("m s=\"a\n# b\\\n\"\nbad\n", "<m><s><a\n# b\\\n>;bad 4;");
}

TEST(bad_lines_are_refused_alone)
{
    static const char *const lines[] = {
        "m",
        "m ",
        "m,t=1",
        "m,t f=1",
        "m,t= f=1",
        "m,=v f=1",
        "m,t=a=b f=1",
        ",t=1 f=1",
        "m f",
        "m f=",
        "m =1",
        "m f=1,",
        "m f=1,,g=2",
        "m f=1 g=2",
        "m f=NaN",
        "m f=inf",
        "m f=-inf",
        "m f=1e999",
        "m f=0x10",
        "m f=1e",
        "m f=.",
        "m f=-",
        "m f=1.2.3",
        "m f=1.5i",
        "m f=i",
        "m f=-1u",
        "m f=tRuE",
        "m f=yes",
        "m f='a'",
        "m f=9223372036854775808i",
        "m f=18446744073709551616u",
        "m f=1 1.5",
        "m f=1 1 2",
        "m f=1 9223372036854775808",
        "m f=\"a\"b",
        "m f=\"a",
        "m f=\"a\\\"",
        "m f=1\\",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        char input[128];
        snprintf(input, sizeof input, "%s\nm g=1\nm s=\" x\"\n", lines[i]);
        check_reading(input, "bad 1;<m><g>1f;<m><s>< x>;");
    }
}

TEST(the_string_of_a_line_with_a_bad_value_is_not_read_as_lines)
{
    check_reading("m f=NaN,s=\"a\nm g=1\n\"\nm g=2\n", "bad 1;<m><g>2f;");
}

TEST(decimals_are_read_as_strtod_reads_them)
{
    uint64_t seed = 1;
    for (int i = 0; i < 200000; i++) {
        char text[64];
        msgpack_object value;
        uint64_t bits = random_bits(&seed);
        snprintf(text, sizeof text, "%.*Lf\n", i % 22,
                 ldexpl((long double)(int64_t)bits, -(int)(bits % 80)));
        double expected = strtod(text, NULL);
        assert_ptr_equal(scalar_read(text, &value), strchr(text, '\n'));
        assert_memory_equal(&value.via.f64, &expected, sizeof expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_of_field),
        cmocka_unit_test(escapes),
        cmocka_unit_test(bad_lines_are_refused_alone),
        cmocka_unit_test(the_string_of_a_line_with_a_bad_value_is_not_read_as_lines),
        cmocka_unit_test(decimals_are_read_as_strtod_reads_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
