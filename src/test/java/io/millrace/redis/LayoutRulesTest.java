package io.millrace.redis;

import static io.millrace.redis.Samples.SHAPE;
import static io.millrace.redis.Samples.column;
import static io.millrace.redis.Samples.hashes;
import static io.millrace.redis.Samples.shape;
import static io.millrace.redis.Samples.stream;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.RowShape;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.problem.Problem;
import io.millrace.redis.rules.LayoutRules;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayoutRulesTest {
    private static final Column TEXT = column("name", DataType.STRING);

    @ParameterizedTest
    @CsvSource({
        "nullValue=SENTINEL, nullSentinel",
        "trimStrategy=MAXLEN, trimMaxLen",
        "trimStrategy=MINID, trimRetentionSeconds",
        "trimAckedOnly=true, trimStrategy",
        "layout=JSON binaryEncoding=RAW, binaryEncoding",
        "layout=JSON payloadField=, payloadField",
        "streamKey=millrace:p:a, millrace:",
        "streamKeyTemplate={prefix}, streamKey"
    })
    void refusesStreamSettingsThatCannotWork(String settings, String named) {
        assertRefused(stream("t", settings.split(" ", -1)), SHAPE, named);
    }

    @Test
    void refusesKeysThatCouldCollide() {
        assertRefused(hashes(new KeyNaming("", "", "p", "", "")), shape(2, TEXT, TEXT), "separator");
        assertRefused(hashes(new KeyNaming("", "", "p", "", "|")), SHAPE, "separator");
        assertRefused(hashes(KeyNaming.of("", "")), SHAPE, "collection");
        assertRefused(hashes(KeyNaming.of("millrace", "t")), SHAPE, "millrace:");
        assertRefused(hashes(new KeyNaming("", "", "mill", "", "")), shape(1, TEXT), "millrace:");
        LayoutRules.check(hashes(new KeyNaming("", "", "mill", "", "")), SHAPE);
    }

    @Test
    void onlyAStreamDoesWithoutAKey() {
        assertRefused(hashes("t"), shape(0, TEXT), "keyMapping.keys");
        LayoutRules.check(stream("t"), shape(0, TEXT));
    }

    @Test
    void aColumnMayNotPoseAsMetadata() {
        RowShape posing = shape(0, column("_op", DataType.STRING));
        assertRefused(stream("t"), posing, "metadataPrefix");
        LayoutRules.check(stream("t", "metadataPrefix=meta."), posing);
        LayoutRules.check(stream("t", "layout=JSON"), posing);
    }

    private static void assertRefused(Destination destination, RowShape shape, String named) {
        Problem problem = Sender.problemOf(() -> LayoutRules.check(destination, shape));
        assertThat(problem.code()).isEqualTo(Problem.Code.INVALID_INPUT);
        assertThat(problem.toString()).contains(named);
    }
}
