package io.millrace.redis;

import static io.millrace.model.pipeline.Output.Type.HASH;
import static io.millrace.model.pipeline.Output.Type.INVALIDATE;
import static io.millrace.model.pipeline.Output.Type.LIST;
import static io.millrace.model.pipeline.Output.Type.SET;
import static io.millrace.model.pipeline.Output.Type.STRING;
import static io.millrace.model.pipeline.Output.Type.ZSET;
import static io.millrace.redis.Samples.SHAPE;
import static io.millrace.redis.Samples.column;
import static io.millrace.redis.Samples.parts;
import static io.millrace.redis.Samples.shape;
import static io.millrace.redis.Sender.problemOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Output.Mode;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Problem.Code;
import io.millrace.redis.format.Template;
import io.millrace.redis.rules.KeySpace;
import io.millrace.redis.rules.OutputRules;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OutputRulesTest {

    /** The column {@code v} has a unique index. */
    private static final List<List<Column>> UNIQUE =
            List.of(List.of(SHAPE.fields().get(1).column()));

    @Test
    void aMirrorNeedsAPlaceThatOnlyOneRowCanOwn() {
        validate(
                Output.of(STRING, "by:{v}"),
                Output.of(SET, "in:{n}").value("{id}"),
                Output.of(SET, "rows"),
                Output.of(STRING, "n:{n}").unique(true));
        assertRefused("APPEND", Output.of(STRING, "n:{n}"));
        assertRefused("no unique index", Output.of(SET, "numbers").value("{n}"));
        assertRefused("no literal part", Output.of(STRING, "{id}"));
        assertRefused("millrace:", Output.of(STRING, "mill{v}"));
        assertRefused("run together", Output.of(STRING, "k:{id}{n}"));
        assertRefused("run together", Output.of(STRING, "k:{id}0{n}"));
        validate(Output.of(STRING, "k:{id}-{n}"), Output.of(STRING, "l:{v} {id}"));
        validate(Output.of(STRING, "{v}").mode(Mode.APPEND), Output.of(LIST, "all"));
    }

    @Test
    void aKeyThatRowsShareTakesNoTimeToLive() {
        assertRefused(
                "rows share its key", Output.of(SET, "in:{n}").value("{id}").ttlSeconds("60"));
        validate(
                Output.of(SET, "of:{v}").value("{n}").ttlSeconds("{n}"),
                Output.of(SET, "in:{n}").ttlSeconds("60").mode(Mode.APPEND));
    }

    @Test
    void outputsMayNotMeet() {
        assertRefused("same key", Output.of(HASH, "c:{id}"), Output.of(STRING, "c:{v}"));
        assertRefused("same key", Output.of(HASH, "c:{id}"), Output.of(INVALIDATE, "c:{n}"));
        assertRefused("as a hash", Output.of(HASH, "c:{id}"), Output.of(STRING, "c:{id}"));
        assertRefused(
                "same place",
                Output.of(SET, "all").value("{id}"),
                Output.of(SET, "all").value("{v}"));
        assertRefused(
                "same place",
                Output.of(HASH, "c:{id}"),
                Output.of(HASH, "c:{id}").field("v").value("x"));
        assertRefused(
                "another ttlSeconds",
                Output.of(HASH, "c:{id}").ttlSeconds("1"),
                Output.of(HASH, "c:{id}").field("x").ttlSeconds("2"));
        validate(Output.of(HASH, "c:{id}"), Output.of(HASH, "c:{id}").field("json"), Output.of(STRING, "c:by-v:{v}"));
    }

    @Test
    void aKeyThatAnyRowMayNameCouldOverwriteAStream() {
        KeySpace bare = KeySpace.allOf(parts(Output.of(STRING, "{v}").mode(Mode.APPEND))[0], SHAPE)
                .get(0);
        assertThat(bare.overlaps(KeySpace.of(Samples.stream("t"), SHAPE))).isTrue();
        assertThat(bare.overlaps(
                        KeySpace.allOf(parts(Output.of(LIST, "l"))[0], SHAPE).get(0)))
                .isFalse();
    }

    @Test
    void templatesAndOptionsAreChecked() {
        assertRefused("Did you mean 'id'", Output.of(HASH, "c:{idd}"));
        assertRefused("'{' that belongs to no column", Output.of(HASH, "c:{id"));
        assertRefused("variable 'HOME'", Output.of(HASH, "${HOME}:{id}"));
        assertRefused("score is '{v}'", Output.of(ZSET, "z").score("{v}"));
        assertRefused("ttlSeconds is '-1'", Output.of(HASH, "c:{id}").ttlSeconds("-1"));
        assertRefused("cannot be a MIRROR", Output.of(LIST, "l").mode(Mode.MIRROR));
        assertRefused("maxLength does not apply", Output.of(SET, "s").maxLength(3L));
        assertRefused("value but no field", Output.of(HASH, "c:{id}").value("{v}"));
        assertRefused("longer than", Output.of(HASH, "{v}:".repeat(100_000)));
    }

    @Test
    void aVariablesValueStaysText() {
        String template = Template.substitute("${a}{id}{{${b}}}", Map.of("a", "{v}$", "b", "$1\\"));
        assertThat(Template.parse(template)).isEqualTo(new Template(List.of("{v}$", "{$1\\}"), List.of("id")));
    }

    @Test
    void aColumnThatWasRenamedAtTheSourceIsNamed() {
        Destination part = parts(Output.of(STRING, "by:{v}"))[0];
        RowShape renamed = shape(1, column("id", DataType.INT), column("w", DataType.STRING));
        assertThat(problemOf(() -> Footprint.of(part, renamed)).toString()).contains("'v'", "renamed");
    }

    private static void validate(Output.Builder... outputs) {
        OutputRules.validate(List.of(parts(outputs)), SHAPE, UNIQUE);
    }

    private static void assertRefused(String text, Output.Builder... outputs) {
        Problem problem = problemOf(() -> validate(outputs));
        assertThat(problem.code()).isEqualTo(Code.INVALID_INPUT);
        assertThat(problem.toString()).contains(text);
    }
}
