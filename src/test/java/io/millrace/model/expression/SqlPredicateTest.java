package io.millrace.model.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SqlPredicateTest {
    @ParameterizedTest
    @CsvSource(delimiter = '→', quoteCharacter = '~', textBlock = """
            ID >= -1.5 and NOT active → row.id >= -1.5 && !(row.active)
            WHERE a = 1 OR b <> 2 AND (c IS NOT NULL) → row.a == 1 || row.b != 2 && (row.c != null)
            "odd ""name" = 'it''s \\' → row['odd "name'] == 'it\\'s \\\\'
            country not in ('IT', 'FR') → !(row.Country in ['IT', 'FR'])
            day BETWEEN DATE '2024-01-01' AND '2024-12-31' → (row.day >= '2024-01-01' && row.day <= '2024-12-31')
            a LIKE 'x_%' → string(row.a).matches('^(?:(?s)x..*)$')
            """)
    void translates(String sql, String expression) {
        assertThat(SqlPredicate.toCel(sql, List.of("Country"))).isEqualTo(expression);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a = NULL",
                "a > now()",
                "a > CURRENT_DATE",
                "a IN (SELECT 1)",
                "a = 1; DROP TABLE t",
                "a + 1 > 2",
                "a = 'open",
                "a = 1 -- why",
                "a < 'M'",
                "a::int = 1",
                "a NOT",
                "(a = 1",
                "a = 1e3"
            })
    void refusesWhatItCannotHonour(String sql) {
        assertThatThrownBy(() -> SqlPredicate.toCel(sql, List.of())).hasMessageContaining("'whereClause'");
    }
}
