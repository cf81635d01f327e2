package io.millrace.source.mysql.value;

/** A row has a label of an ENUM or a SET that is not known in full. The reader asks the server for it, and tries again. */
public final class UnknownLabelException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient MysqlColumn column;
    private final int index;

    UnknownLabelException(MysqlColumn column, int index) {
        super(null, null, false, false);
        this.column = column;
        this.index = index;
    }

    public MysqlColumn column() {
        return column;
    }

    /** Its place among the column's labels, from 0. */
    public int index() {
        return index;
    }
}
