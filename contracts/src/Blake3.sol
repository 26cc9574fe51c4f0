// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

/// @title BLAKE3 of one block
/// @notice The 32-byte unkeyed BLAKE3 hash of at most 64 bytes.
/// @dev Such an input takes a single compression. Its 4x4 state is kept as four rows, each a
/// `uint256` of four 64-bit lanes, so one operation serves four columns. A word lives in the low
/// half of its lane; the high half catches carries and is masked off.
///
///     row      [ .. v0 | .. v1 | .. v2 | .. v3 ]
///     message  [ m0 m1 | m2 m3 | m4 m5 | m6 m7 ]    and a second `uint256` for m8 to m15
///
/// Packed like this, each lane of the message already holds the two words that its column mixes in.
library Blake3 {
    /// @notice The input is longer than one block of 64 bytes.
    error InputTooLong(uint256 length);

    // slither-disable-start too-many-digits
    uint256 private constant LANES = 0x00000000ffffffff_00000000ffffffff_00000000ffffffff_00000000ffffffff;
    uint256 private constant IV_0_TO_3 = 0x000000006a09e667_00000000bb67ae85_000000003c6ef372_00000000a54ff53a;
    uint256 private constant IV_4_TO_7 = 0x00000000510e527f_000000009b05688c_000000001f83d9ab_000000005be0cd19;
    // slither-disable-end too-many-digits
    uint256 private constant EVEN_BYTES = 0x00ff00ff00ff00ff_00ff00ff00ff00ff_00ff00ff00ff00ff_00ff00ff00ff00ff;
    uint256 private constant EVEN_PAIRS = 0x0000ffff0000ffff_0000ffff0000ffff_0000ffff0000ffff_0000ffff0000ffff;
    /// @dev CHUNK_START | CHUNK_END | ROOT
    uint256 private constant FLAGS = 1 | 2 | 8;

    /// @notice Hashes `input`; reverts if it is longer than 64 bytes.
    function hash(bytes memory input) internal pure returns (bytes32) {
        if (input.length > 64) revert InputTooLong(input.length);
        (uint256 first, uint256 second) = abi.decode(bytes.concat(input, bytes32(0), bytes32(0)), (uint256, uint256));
        return bytes32(_swapBytes(_compress(_swapBytes(first), _swapBytes(second), input.length)));
    }

    function _compress(uint256 first, uint256 second, uint256 length) private pure returns (uint256) {
        // The last row is the block counter (two words, zero here), the length and the flags.
        (uint256 a, uint256 b, uint256 c, uint256 d) = (IV_0_TO_3, IV_4_TO_7, IV_0_TO_3, (length << 64) | FLAGS);
        for (uint256 round = 0; round < 7; ++round) {
            (a, b, c, d) = _mix(a, b, c, d, first);
            // Turning the rows by 1, 2 and 3 lanes lines the diagonals up as columns.
            (a, b, c, d) = _mix(a, _turn(b, 1), _turn(c, 2), _turn(d, 3), second);
            b = _turn(b, 3);
            c = _turn(c, 2);
            d = _turn(d, 1);
            (first, second) = _permute(first, second);
        }
        return (_pack(a ^ c) << 128) | _pack(b ^ d);
    }

    /// @dev The quarter-round G, on four columns at once.
    function _mix(uint256 a, uint256 b, uint256 c, uint256 d, uint256 words)
        private
        pure
        returns (uint256, uint256, uint256, uint256)
    {
        unchecked {
            a = (a + b + ((words >> 32) & LANES)) & LANES;
            d = _rotate(d ^ a, 16);
            c = (c + d) & LANES;
            b = _rotate(b ^ c, 12);
            a = (a + b + (words & LANES)) & LANES;
            d = _rotate(d ^ a, 8);
            c = (c + d) & LANES;
            b = _rotate(b ^ c, 7);
        }
        return (a, b, c, d);
    }

    /// @dev The message schedule: words 2, 6, 3, 10, 7, 0, 4, 13, then 1, 11, 12, 5, 9, 14, 15, 8.
    // forgefmt: disable-next-item
    function _permute(uint256 x, uint256 y) private pure returns (uint256, uint256) {
        return (
            _move(x, 2, 0) | _move(x, 6, 1) | _move(x, 3, 2) | _move(y, 2, 3) |
            _move(x, 7, 4) | _move(x, 0, 5) | _move(x, 4, 6) | _move(y, 5, 7),
            _move(x, 1, 0) | _move(y, 3, 1) | _move(y, 4, 2) | _move(x, 5, 3) |
            _move(y, 1, 4) | _move(y, 6, 5) | _move(y, 7, 6) | _move(y, 0, 7)
        );
    }

    /// @dev Word `from` of eight, alone, in place `to`.
    function _move(uint256 words, uint256 from, uint256 to) private pure returns (uint256) {
        unchecked {
            return ((words >> (224 - 32 * from)) & 0xffffffff) << (224 - 32 * to);
        }
    }

    /// @dev Rotates each word right: a copy in the lane's high half supplies the bits that wrap round.
    function _rotate(uint256 row, uint256 bits) private pure returns (uint256) {
        return ((row | (row << 32)) >> bits) & LANES;
    }

    /// @dev Rotates a row left by whole lanes.
    function _turn(uint256 row, uint256 lanes) private pure returns (uint256) {
        unchecked {
            return (row << (64 * lanes)) | (row >> (256 - 64 * lanes));
        }
    }

    /// @dev A row's four words side by side, in the low 128 bits.
    function _pack(uint256 row) private pure returns (uint256) {
        return _move(row, 1, 4) | _move(row, 3, 5) | _move(row, 5, 6) | _move(row, 7, 7);
    }

    /// @dev Reverses the bytes of each word: BLAKE3 is little-endian and the EVM big-endian.
    function _swapBytes(uint256 words) private pure returns (uint256) {
        words = ((words & EVEN_BYTES) << 8) | ((words >> 8) & EVEN_BYTES);
        return ((words & EVEN_PAIRS) << 16) | ((words >> 16) & EVEN_PAIRS);
    }
}
