package io.millrace.redis;

import static io.millrace.model.pipeline.Output.Type.HASH;
import static io.millrace.model.pipeline.Output.Type.SET;
import static io.millrace.redis.Samples.SHAPE;
import static io.millrace.redis.Samples.column;
import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.parts;
import static io.millrace.redis.Samples.shape;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.DataType;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.Output;
import org.junit.jupiter.api.Test;

/** An entity without deletes keeps deleted rows where it still writes, and gives up every other place. */
class FootprintTest {
    private static final RowShape TEXT_KEY = shape(1, column("id", DataType.STRING));

    @Test
    void aPrefixIsGivenUpEvenIfTheNewKeysFitItsPattern() {
        Footprint old = Footprint.of(hashes("user"), TEXT_KEY);

        assertThat(old.givenUpBy(Footprint.of(hashes("user:v2"), TEXT_KEY))).contains(old);
    }

    @Test
    void aFieldOrMemberIsGivenUpEvenIfItsKeyStays() {
        Output.Builder name = Output.of(HASH, "user:{id}").field("name").value("{v}");
        Output.Builder age = Output.of(HASH, "user:{id}").field("age").value("{n}");
        Output.Builder members = Output.of(SET, "all").value("a:{id}");

        assertThat(footprint(name, age, members)
                        .givenUpBy(footprint(name, Output.of(SET, "all").value("b:{id}"))))
                .map(Footprint::outputs)
                .contains(footprint(age, members).outputs());
    }

    @Test
    void keysStayWhenTheirColumnIsRenamedAndRetyped() {
        RowShape byDay = shape(1, column("day", DataType.LOCAL_DATE));

        assertThat(Footprint.of(hashes("row"), SHAPE).givenUpBy(Footprint.of(hashes("row"), byDay)))
                .isEmpty();
        assertThat(footprint(Output.of(HASH, "row:{id}"))
                        .givenUpBy(Footprint.of(parts(Output.of(HASH, "row:{day}"))[0], byDay)))
                .isEmpty();
    }

    @Test
    void keysStayWhenAnOutputTakesThemOverFromTheDefaultHash() {
        assertThat(Footprint.of(hashes("row"), SHAPE).givenUpBy(footprint(Output.of(HASH, "row:{id}"))))
                .isEmpty();
    }

    private static Footprint footprint(Output.Builder... outputs) {
        return Footprint.of(parts(outputs)[0], SHAPE);
    }
}
