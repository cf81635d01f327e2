package io.millrace.service.validation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.model.change.Column;
import io.millrace.model.change.DataType;
import io.millrace.model.change.TableName;
import io.millrace.model.change.TableSchema;
import io.millrace.model.pipeline.Mapping;
import io.millrace.transform.ColumnMapper;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ColumnResolverTest {
    @Test
    void anExcludedColumnDoesNotGetInUnderANewNameWhereTheSourceHasNoIds() {
        Column id = column(1, "id");
        TableSchema saved = new TableSchema(new TableName("shop", "users"), 0, List.of(id, column(2, "password")));
        Mapping mapping = new ColumnResolver(List.of(), List.of("password"), Map.of(), List.of(), true)
                .applyTo(saved, List.of(id));

        TableSchema renamed = saved.withColumns(List.of(id, column(3, "secret")));

        assertThat(new ColumnMapper(mapping, renamed).usedColumns()).containsExactly(id);
    }

    private static Column column(int id, String name) {
        return new Column(id, name, DataType.STRING, "text", true);
    }
}
