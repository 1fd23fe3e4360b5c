package table

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// converter follows the Parquet format's LogicalTypes.md.
func converter(logical format.LogicalTypeValue) func(parquet.Value) Cell {
	switch logical := logical.(type) {
	case *format.StringType:
		return func(v parquet.Value) Cell { return textCell(string(v.ByteArray())) }
	case *format.DateType:
		return func(v parquet.Value) Cell { return dateCell(time.Unix(int64(v.Int32())*86400, 0)) }
	case *format.TimestampType:
		return func(v parquet.Value) Cell { return dateCell(sinceEpoch(v, logical.Unit)) }
	case *format.TimeType:
		return func(v parquet.Value) Cell {
			return Cell{Text: sinceEpoch(v, logical.Unit).UTC().Format("15:04:05.999999999")}
		}
	case *format.DecimalType:
		return func(v parquet.Value) Cell { return decimalCell(v, int(logical.Scale)) }
	case *format.UUIDType:
		return func(v parquet.Value) Cell { return Cell{Text: hex.EncodeToString(v.ByteArray())} }
	case *format.Float16Type:
		return func(v parquet.Value) Cell {
			return Cell{Number: half(binary.LittleEndian.Uint16(v.ByteArray())), Typed: true}
		}
	case *format.IntType:
		if !logical.IsSigned {
			return unsignedCell
		}
	}
	return physicalCell
}

func physicalCell(v parquet.Value) Cell {
	switch v.Kind() {
	case parquet.Double:
		return Cell{Number: v.Double(), Typed: true}
	case parquet.Float:
		return Cell{Number: float64(v.Float()), Typed: true, form: singleForm}
	case parquet.Boolean:
		return truthCell(v.Boolean())
	case parquet.Int32, parquet.Int64:
		cell := Cell{Number: float64(integer(v)), Typed: true}
		if math.Abs(cell.Number) >= 1<<53 { // rounding would merge groups
			cell.Text = strconv.FormatInt(v.Int64(), 10)
		}
		return cell
	case parquet.Int96: // nanoseconds, then a Julian day
		const epochDay = 2440588
		words := v.Int96()
		return dateCell(time.Unix((int64(words[2])-epochDay)*86400, words.Int64()))
	}
	return bytesCell(v.ByteArray())
}

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func unsignedCell(v parquet.Value) Cell {
	value := v.Uint64()
	if v.Kind() == parquet.Int32 {
		value = uint64(v.Uint32())
	}
	cell := Cell{Number: float64(value), Typed: true}
	if value >= 1<<53 {
		cell.Text = strconv.FormatUint(value, 10)
	}
	return cell
}

func sinceEpoch(v parquet.Value, unit format.TimeUnit) time.Time {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return time.UnixMilli(integer(v))
	case *format.MicroSeconds:
		return time.UnixMicro(integer(v))
	}
	return time.Unix(0, integer(v))
}

// decimalCell reads an integer, or big-endian two's complement bytes, times 10^−scale.
func decimalCell(v parquet.Value, scale int) Cell {
	var digits big.Int
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		digits.SetInt64(integer(v))
	} else if bytes := v.ByteArray(); digits.SetBytes(bytes).Bit(max(0, 8*len(bytes)-1)) == 1 {
		digits.Sub(&digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(bytes))))
	}
	value, ok := parseFloat(digits.String() + "e" + strconv.Itoa(-scale))
	return Cell{Number: value, Typed: ok}
}

// half is the value of an IEEE 754 binary16.
func half(bits uint16) float64 {
	sign, exponent, fraction := 1-2*float64(bits>>15), int(bits>>10&31), float64(bits&1023)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 31:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return math.Inf(int(sign))
	}
	return math.NaN()
}

func listCell(parquet.Value) Cell { return Cell{Text: "(a list)", form: listForm} }

// bytesCell reads bytes with no annotation. Some writers store text so; other bytes are named by their hash.
func bytesCell(content []byte) Cell {
	if utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 {
		return textCell(string(content))
	}
	sum := sha256.Sum256(content)
	return Cell{Text: "#" + hex.EncodeToString(sum[:16]), form: binaryForm}
}

// durationUnits gives the ticks in a second of each column of durations. Parquet has no such type, so Arrow, and
// with it pandas and Polars, stores integers and names the unit in a schema of its own (Message.fbs, Schema.fbs).
func durationUnits(file *parquet.File) map[string]float64 {
	encoded, _ := file.Lookup("ARROW:schema")
	message, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(message) < 12 {
		return nil
	}
	message = bytes.TrimPrefix(message, []byte("\xff\xff\xff\xff"))[4:]                                  // a marker and the length
	const messageHeader, schemaFields, fieldName, fieldKind, fieldType, durationUnit = 8, 6, 4, 8, 10, 4 // offsets in a vtable
	const duration, milliseconds = 18, 1
	member := func(parent flatbuffers.Table, slot flatbuffers.VOffsetT) (child flatbuffers.Table) {
		parent.Union(&child, flatbuffers.UOffsetT(parent.Offset(slot)))
		return child
	}
	schema := member(flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}, messageHeader)
	fields := flatbuffers.UOffsetT(schema.Offset(schemaFields))
	units := map[string]float64{}
	for i := range schema.VectorLen(fields) {
		field := flatbuffers.Table{Bytes: message, Pos: schema.Indirect(schema.Vector(fields) + flatbuffers.UOffsetT(4*i))}
		if field.GetByteSlot(fieldKind, 0) == duration {
			kind := member(field, fieldType)
			units[field.String(field.Pos+flatbuffers.UOffsetT(field.Offset(fieldName)))] = math.Pow10(3 * int(kind.GetInt16Slot(durationUnit, milliseconds)))
		}
	}
	return units
}

func durationConverter(ticksPerSecond float64) func(parquet.Value) Cell {
	return func(v parquet.Value) Cell {
		cell := clockCell(float64(integer(v)) / ticksPerSecond)
		cell.form = elapsedForm
		return cell
	}
}
