package io.millrace.service.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.model.change.TableName;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TableSelectorTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            customers              | public | customers      | false
            shop.Order Items; x    | shop   | Order Items; x | false
            shop.v1.2              | shop   | v1.2           | false
            "my.shop"."na""me"     | my.shop| na"me          | false
            "a.b"                  | public | a.b            | false
            public."a*"            | public | a*             | false
            public.order_*         | public | order_*        | true
            *.orders               | *      | orders         | true
            """)
    void namesAreReadAsWritten(String text, String schema, String table, boolean pattern) {
        assertThat(TableSelector.parse(text)).isEqualTo(new TableSelector(new TableName(schema, table), pattern));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "public.", ".t", "\"open", "\"\""})
    void aBrokenNameIsRefused(String text) {
        assertThatThrownBy(() -> TableSelector.parse(text)).hasMessageContaining("'table'");
    }
}
