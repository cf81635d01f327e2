package io.millrace.api.corehub;

import io.millrace.model.change.TableName;

record TableView(long id, String schema, String name) {
    static TableView of(TableName table) {
        return new TableView(CoreHubFormat.idOf(table.toString()), table.schema(), table.name());
    }
}
