package io.millrace.source.postgres;

import static io.millrace.source.postgres.PostgresFixture.QUIETLY;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.fixture.PostgresDatabase;
import io.millrace.model.change.Change;
import io.millrace.model.change.Row;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.source.ChangeLog;
import io.millrace.source.Source;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Databases that are not in UTF-8. */
class EncodingsTest {
    @AutoClose
    private final PostgresFixture fixture = new PostgresFixture();

    @ParameterizedTest
    @CsvSource({
        "SQL_ASCII, größe日本, 636166e9",
        "WIN1252, größe€, 6181",
        "EUC_JP, 日本ｶﾅ丂～, a9a1",
        "EUC_JIS_2004, 日本か゚𠀋, a4fe",
        "EUC_TW, 中文乂, fefe",
        "EUC_KR, 한글, fea1"
    })
    void aValueWithoutAUtf8FormIsMarkedAndTheLogGoesOn(String encoding, String text, String badBytes) {
        try (PostgresDatabase database = fixture.database
                .server()
                .createDatabase("encoded_" + fixture.pipelineId, "ENCODING '" + encoding + "' TEMPLATE template0")) {
            database.execute("CREATE TABLE \"%1$s\" (id int PRIMARY KEY, \"%1$s\" text, list text[])".formatted(text));
            Settings options = new Settings(Map.of("publicationName", text));
            try (Source source = fixture.source(database.credentials(
                    database.credentials().username(), database.server().address(), Tls.OFF, options))) {
                source.follow(PostgresFixture.tables(text));
                ChangeLog log = source.openLog(null, QUIETLY);
                database.execute("""
                        INSERT INTO "%1$s" VALUES (1, '%1$s' || convert_from('\\x%2$s', '%3$s'), ARRAY['%1$s']),
                                                  (2, '%1$s', ARRAY[convert_from('\\x%2$s', '%3$s')])
                        """.formatted(text, badBytes, encoding));
                List<String> rows = List.of("('1', NOT_TEXT, '[\"" + text + "\"]')", "('2', '" + text + "', NOT_TEXT)");

                List<Change> changes = PostgresFixture.read(log, 2);

                Change first = changes.get(0);
                List<Row> logged = changes.stream().map(Change::after).toList();
                assertThat(first.schema().name()).isEqualTo(PostgresFixture.table(text));
                assertThat(first.schema().column(text)).isPresent();
                assertThat(logged).map(Row::toString).isEqualTo(rows);
                assertThat(PostgresFixture.copy(source, PostgresFixture.table(text)))
                        .isEqualTo(rows);
                assertThat(source.fetch(first.schema(), List.of(0), logged, first.transaction()))
                        .map(Row::toString)
                        .isEqualTo(rows);
            }
        }
    }
}
